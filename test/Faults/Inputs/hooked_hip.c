// A HIP library that asks `findCall` where each of its calls should go.

typedef long Call(long, long, long, long, long, long, long, long, long, long,
                  long);
Call *(*findCall)(const char *name);

// HIP's calls take at most 11 parameters, all integers or pointers.
#define FORWARD(name)                                                          \
  long name(long a, long b, long c, long d, long e, long f, long g, long h,    \
            long i, long j, long k) {                                          \
    return findCall(#name)(a, b, c, d, e, f, g, h, i, j, k);                   \
  }

#define GANTRY_SYMBOL(member, hip, cuda, parameters) FORWARD(hip)
#include "Drivers/Common.def"
#define GANTRY_SYMBOL(name, need, parameters) FORWARD(name)
#include "Drivers/Hip.def"
