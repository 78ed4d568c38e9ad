// Each access is at the edge of a 3x8 memref, or one step beyond it.

// DEFINE: %{run} = %run %s --bounds-checks
// RUN: %{run} --check-prefix INSIDE
// RUN: %{run} --fails -D ROW=3 -D KIND=load
// RUN: %{run} --fails -D STORE=-1 -D KIND=store
// RUN: %{run} --fails -D ATOMIC=8 -D 'KIND=atomic update'
// RUN: %{run} --fails -D VECTOR=5 -D KIND=load
// RUN: %{run} --fails -D LANES=3 -D KIND=store
// RUN: %{run} --fails -D GATHER=8 -D KIND=load
// RUN: %{run} --fails -D EXPAND=7 -D KIND=load
// RUN: %{run} --fails -D COMPRESS=7 -D KIND=store

// INSIDE: survived
// CHECK: assertion failed: ${KIND} out of bounds of memref<3x?xi32> at bounds-checks.mlir:
// CHECK-NOT: survived

gpu.module @kernels {
  gpu.func @touch(%m: memref<3x?xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c6 = arith.constant 6 : index
    %value = affine.load %m[${ROW:-2}, 7] : memref<3x?xi32>
    affine.store %value, %m[0, ${STORE:-0}] : memref<3x?xi32>
    %column = arith.constant ${ATOMIC:-7} : index
    %old = memref.atomic_rmw addi %value, %m[%c0, %column] : (i32, memref<3x?xi32>) -> i32
    %four = affine.vector_load %m[1, ${VECTOR:-4}] : memref<3x?xi32>, vector<4xi32>
    %lanes = arith.constant ${LANES:-2} : index
    %mask = vector.create_mask %lanes : vector<4xi1>
    vector.maskedstore %m[%c0, %c6], %mask, %four : memref<3x?xi32>, vector<4xi1>, vector<4xi32>
    %offsets = arith.constant dense<[0, ${GATHER:-7}, 99, -1]> : vector<4xi32>
    %picked = vector.gather %m[%c0, %c0][%offsets], %mask, %four
        : memref<3x?xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
    %odd = arith.constant dense<[false, true, false, true]> : vector<4xi1>
    %from = arith.constant ${EXPAND:-6} : index
    %spread = vector.expandload %m[%c0, %from], %odd, %four
        : memref<3x?xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
    %to = arith.constant ${COMPRESS:-6} : index
    vector.compressstore %m[%c0, %to], %odd, %spread : memref<3x?xi32>, vector<4xi1>, vector<4xi32>
    // A transfer that does not claim to be in bounds may cross the edge.
    vector.transfer_write %picked, %m[%c0, %c6] : vector<4xi32>, memref<3x?xi32>
    gpu.return
  }
}

func.func @main() {
  %c8 = arith.constant 8 : index
  %m = gpu.alloc(%c8) : memref<3x?xi32>
  %zero = arith.constant 0 : i32
  gpu.memset %m, %zero : memref<3x?xi32>, i32
  gpu_launch.kernel @kernels::@touch grid(1) block(1) args(%m : memref<3x?xi32>)
  vector.print str "survived\n"
  return
}
