// In the pipeline, planning refuses this first.

// RUN: gantry-opt %s --gantry-split-targets=targets=gfx942 --verify-diagnostics

gpu.module @nameless {
  // expected-error @+1 {{a kernel must have a name and a body}}
  gpu.func @""() kernel {
    gpu.return
  }
}
