// Lane 5 gives an index and a matrix of them to its wave.

// RUN: %run %s --append %S/Inputs/buffers.mlir

// CHECK: 32 values are right

gpu.module @kernels {
  gpu.func @share(%out: memref<?xi32>) kernel {
    %i = gpu.thread_id x
    %lane = arith.constant 5 : i32
    %scalar = gpu.subgroup_broadcast %i, specific_lane %lane : index
    %factors = arith.constant dense<[[1, 10], [100, 1000]]> : vector<2x2xindex>
    %own = vector.broadcast %i : index to vector<2x2xindex>
    %products = arith.muli %own, %factors : vector<2x2xindex>
    %matrix = gpu.subgroup_broadcast %products, specific_lane %lane : vector<2x2xindex>
    %element = vector.extract %matrix[1, 0] : index from vector<2x2xindex>
    %sum = arith.addi %scalar, %element : index
    %value = arith.index_cast %sum : index to i32
    memref.store %value, %out[%i] : memref<?xi32>
    gpu.return
  }
}

func.func private @reference(%i: index) -> index {
  %value = arith.constant 505 : index
  return %value : index
}

func.func @main() {
  %n = arith.constant 32 : index
  %out = call @device_zeros(%n) : (index) -> memref<?xi32>
  gpu_launch.kernel @kernels::@share grid(1) block(32) args(%out : memref<?xi32>)
  %reference = func.constant @reference : (index) -> index
  call @expect(%out, %reference) : (memref<?xi32>, (index) -> index) -> ()
  return
}
