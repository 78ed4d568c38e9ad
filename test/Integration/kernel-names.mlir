// Names that cannot be symbols of a code object, or of PTX.

// RUN: %run %s

// CHECK: version
// CHECK-NEXT: label
// CHECK-NEXT: control
// CHECK-NEXT: intrinsic

gpu.module @kernels {
  memref.global @"variable@version" : memref<i32> = dense<0>
  gpu.func @"a@b"() kernel {
    gpu.printf "version\n"
    gpu.return
  }
  gpu.func @".Label"() kernel {
    gpu.printf "label\n"
    gpu.return
  }
  gpu.func @"\01a\02b"() kernel {
    gpu.printf "control\n"
    gpu.return
  }
  gpu.func @llvm.mine() kernel {
    gpu.printf "intrinsic\n"
    gpu.return
  }
}

func.func @main() {
  gpu_launch.kernel @kernels::@"a@b" grid(1) block(1)
  gpu_launch.kernel @kernels::@".Label" grid(1) block(1)
  gpu_launch.kernel @kernels::@"\01a\02b" grid(1) block(1)
  gpu_launch.kernel @kernels::@llvm.mine grid(1) block(1)
  return
}
