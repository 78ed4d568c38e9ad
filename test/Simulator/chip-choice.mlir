// The simulator takes on the first of a program's targets that it models.

// RUN: env GANTRY_DRIVER=sim GANTRY_TRACE=1 gantry run %s --target sm_90,gfx1030,gfx942,gfx1250 2>&1 | FileCheck %s
// CHECK: -> sim:0 gfx942

// RUN: env GANTRY_DRIVER=sim not gantry run %s --target gfx1030,gfx90a 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: 'gfx1030' is not simulated; the chips are

gpu.module @kernels {
  gpu.func @idle() kernel {
    gpu.return
  }
}

func.func @main() {
  gpu_launch.kernel @kernels::@idle grid(1) block(1)
  return
}
