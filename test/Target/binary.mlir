// The record of a compiled module is checked when host lowering reads it back.

// RUN: gantry-opt %s --gantry-pipeline --mlir-print-ir-before=convert-gpu-launch-to-llvm \
// RUN:   -o /dev/null 2> %t.mlir
// DEFINE: %{lower} = not gantry-opt --convert-gpu-launch-to-llvm 2>&1 | FileCheck %s --check-prefix

// RUN: sed 's/image = 0/image = 1/' %t.mlir | %{lower} RECORD
// RUN: sed 's/by_value = \[false\]/by_value = []/' %t.mlir | %{lower} RECORD
// RUN: sed 's/spills = 0/spills = 4294967296/' %t.mlir | %{lower} RECORD
// RECORD: error: @m was not compiled by Gantry; give its gpu.module instead

// RUN: sed 's/bare_pointers = false/bare_pointers = true/' %t.mlir | %{lower} COUNT
// COUNT: error: 'gpu_launch.kernel' op passes 1 parameters, but @m::@k was compiled with 5

gpu.module @m {
  gpu.func @k(%x: memref<4xf32>) kernel { gpu.return }
}

func.func @launch(%x: memref<4xf32>) {
  gpu_launch.kernel @m::@k grid(1) block(1) args(%x : memref<4xf32>)
  return
}
