// A sanitizer cannot start under such a limit.
// REQUIRES: limited-memory
// RUN: sh -c 'ulimit -v 8000000; gantry compile "$0" --emit object -o "$1"; echo status $?' \
// RUN:   %s %t 2>&1 | FileCheck %s

// CHECK: gantry: error: the compiler is out of memory
// CHECK-NEXT: status 1
memref.global @terabyte : memref<250000000000xf32> = dense<1.0>
