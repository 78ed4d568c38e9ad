//===- Copies.c - Tensor, asynchronous and cluster loads ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Device.h"

typedef int Int4 __attribute__((ext_vector_type(4)));
typedef int Int8 __attribute__((ext_vector_type(8)));
typedef struct {
  Int8 group1;
  Int4 group0, group2, group3;
} Descriptor;

#define LOAD_TENSOR(d)                                                         \
  __builtin_amdgcn_tensor_load_to_lds(d->group0, d->group1, d->group2,         \
                                      d->group3, 0)
#define IS_FIRST_WAVE (__builtin_amdgcn_readfirstlane(THREAD) == 0)
#define FOR_EACH(i, n) for (unsigned i = THREAD; i < (n); i += BLOCK_SIZE)

enum Wait { NoWait, WaitWithoutBarrier, Wait, PollObject };

// Loads a tile over `numWords` of LDS, and writes all of those out.
KERNEL loadTile(const GLOBAL Descriptor *descriptor, GLOBAL unsigned *out,
                unsigned numWords, enum Wait wait) {
  volatile LOCAL unsigned *object = &dynamicLds[numWords];
  FOR_EACH(i, numWords + 2)
  dynamicLds[i] = i < numWords ? 0xeeeeeeee : 0;
  syncBlock();
  if (IS_FIRST_WAVE)
    LOAD_TENSOR(descriptor); // loadTile
  if (wait == WaitWithoutBarrier || wait == Wait)
    __builtin_amdgcn_s_wait_tensorcnt(0);
  if (wait == NoWait || wait == Wait)
    syncBlock();
  while (wait == PollObject && !(*object >> 29 & 1))
    __builtin_amdgcn_s_sleep(1);
  ACQUIRE("workgroup");
  FOR_EACH(i, numWords)
  out[BLOCK * numWords + i] = dynamicLds[i];
}

KERNEL storeTile(const GLOBAL Descriptor *d, const GLOBAL unsigned *in,
                 unsigned numWords, enum Wait wait) {
  FOR_EACH(i, numWords)
  dynamicLds[i] = in[i];
  syncBlock();
  if (IS_FIRST_WAVE)
    __builtin_amdgcn_tensor_store_from_lds(d->group0, d->group1, d->group2,
                                           d->group3, 0);
  if (wait == Wait)
    __builtin_amdgcn_s_wait_tensorcnt(0);
  syncBlock();
  FOR_EACH(i, numWords)
  dynamicLds[i] = 0;
}

#define LDS(index) ((LOCAL int *)&dynamicLds[index])

// Starts two loads, lets one stay in flight, and reads the one asked for.
KERNEL loadTwice(GLOBAL int *in, GLOBAL int *out, unsigned which) {
  __builtin_amdgcn_global_load_async_to_lds_b32(in + THREAD, LDS(THREAD), 0, 0);
  __builtin_amdgcn_global_load_async_to_lds_b32(in + THREAD, LDS(THREAD), 128,
                                                0);
  __builtin_amdgcn_s_wait_asynccnt(1);
  out[THREAD] = dynamicLds[32 * which + THREAD];
}

// Copies through LDS; the load arrives at a barrier object with one lane.
KERNEL relay(GLOBAL int *in, GLOBAL int *out) {
  volatile LOCAL unsigned long *object = (LOCAL unsigned long *)LDS(32);
  if (THREAD == 0)
    *object = 1 | 1ul << 32;
  syncBlock();
  if (IS_FIRST_WAVE)
    __builtin_amdgcn_global_load_async_to_lds_b32(in + THREAD, LDS(THREAD), 0,
                                                  0);
  if (THREAD == 0)
    __builtin_amdgcn_ds_atomic_async_barrier_arrive_b64((LOCAL long *)object);
  // clang takes this builtin for pure, and drops it unless its result is used.
  if (THREAD == 32)
    __asm__ volatile("" ::"v"(__builtin_amdgcn_ds_atomic_barrier_arrive_rtn_b64(
        (LOCAL long *)object, 1)));
  while (!(*object >> 29 & 1))
    __builtin_amdgcn_s_sleep(1);
  if (!IS_FIRST_WAVE)
    __builtin_amdgcn_global_store_async_from_lds_b32(out + THREAD - 32,
                                                     LDS(THREAD - 32), 0, 0);
}

KERNEL arriveAt(unsigned offset) {
  __builtin_amdgcn_ds_atomic_async_barrier_arrive_b64(
      (LOCAL long *)((LOCAL char *)dynamicLds + offset));
}

KERNEL loadShared(GLOBAL int *in, GLOBAL int *out, int mask) {
  __builtin_amdgcn_cluster_load_async_to_lds_b32(in + THREAD, LDS(THREAD), 0, 0,
                                                 mask);
  int value = __builtin_amdgcn_cluster_load_b32(in + 32 + THREAD, 0, mask);
  __builtin_amdgcn_s_wait_asynccnt(0);
  out[INDEX] = value + dynamicLds[THREAD];
}
