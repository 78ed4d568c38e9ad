// A large value reaches the kernel wherever it comes from, and compiles quickly.

// REQUIRES: simulator
// RUN: timeout 60 gantry compile %s --emit exe -o %t

// The stack has room for one copy of each of the three values, and no fourth.
// RUN: sh -c 'ulimit -s 4000 && exec "$0"' %t | FileCheck %s

!words = !llvm.array<262142 x i32>
!vector = vector<64xi32>

gpu.module @m {
  gpu.func @last_word(%a: !words) kernel {
    %x = llvm.extractvalue %a[262141] : !words
    gpu.printf "%d\n", %x : i32
    gpu.return
  }
  gpu.func @last_lane(%a: !vector) kernel {
    %x = vector.extract %a[63] : i32 from !vector
    gpu.printf "%d\n", %x : i32
    gpu.return
  }
}

llvm.mlir.global internal @words(dense<7> : tensor<262142xi32>) : !words

func.func @main() {
  %words = llvm.mlir.addressof @words : !llvm.ptr
  %last = llvm.getelementptr %words[262141] : (!llvm.ptr) -> !llvm.ptr, i32
  %eight = arith.constant 8 : i32
  %before = llvm.load %words : !llvm.ptr -> !words
  llvm.store %eight, %last : i32, !llvm.ptr
  %after = llvm.load %words : !llvm.ptr -> !words
  // CHECK: 8
  gpu_launch.kernel @m::@last_word grid(1) block(1) args(%after : !words)
  // CHECK-NEXT: 7
  gpu_launch.kernel @m::@last_word grid(1) block(1) args(%before : !words)
  // CHECK-NEXT: 0
  %zeros = llvm.mlir.zero : !words
  gpu_launch.kernel @m::@last_word grid(1) block(1) args(%zeros : !words)
  // CHECK-NEXT: 8
  gpu_launch.kernel @m::@last_word grid(1) block(1) args(%after : !words)
  // CHECK-NEXT: 7
  gpu_launch.kernel @m::@last_word grid(1) block(1) args(%before : !words)
  // CHECK-NEXT: 0
  gpu_launch.kernel @m::@last_word grid(1) block(1) args(%zeros : !words)

  // CHECK-NEXT: 9
  %constant = arith.constant dense<9> : !vector
  gpu_launch.kernel @m::@last_lane grid(1) block(1) args(%constant : !vector)
  // CHECK-NEXT: 8
  %word = llvm.load %last : !llvm.ptr -> i32
  %computed = vector.broadcast %word : i32 to !vector
  gpu_launch.kernel @m::@last_lane grid(1) block(1) args(%computed : !vector)
  return
}
