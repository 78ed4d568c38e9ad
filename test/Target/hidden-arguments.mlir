// A grid barrier in a loop reads the block's size once, ahead of the loop.

// RUN: gantry compile %s --target gfx1250 --emit asm | FileCheck %s

// CHECK: s_barrier_signal
// CHECK-NOT: s_load
// CHECK: s_endpgm

gpu.module @kernels {
  gpu.func @meet(%rounds: index) kernel {
    affine.for %round = 0 to %rounds {
      gpu_launch.barrier grid
    }
    gpu.return
  }
}
