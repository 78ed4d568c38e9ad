//===- ResidencyTest.cpp - Occupancy against the simulator's own ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

namespace gantry::test {

/// A barrier ends only if the whole grid is resident. Returns blocks per unit.
static int64_t expectLargestGridRuns(Program &program, const char *symbol,
                                     Config config) {
  Kernel &kernel = program.define(
      symbol, "pi",
      {{symbol, GANTRY_VARIANT_STATE | GANTRY_VARIANT_GRID_BARRIER}});
  config.grid[0] = kernel.query(GANTRY_OCCUPANCY_MAX_COOPERATIVE_GRID, config);
  expectRotation(kernel, config, 1);
  ++config.grid[0];
  EXPECT_ERROR(kernel(config, nullptr, 1), LIMIT, "resident at once");
  return kernel.query(GANTRY_OCCUPANCY_ACTIVE_BLOCKS, config);
}

TEST(Residency, AgreesWithTheSimulator) {
  useSimulator("", "CHIP=gfx1250,gfx942,gfx950,gfx1201 UNITS=2");
  Program program;
  for (int32_t device = 0; device < 4; ++device) {
    mgpuSetDefaultDevice(device);
    for (const char *symbol : {"rotate", "rotateManyVgprs", "rotateManySgprs"})
      for (const Config &config :
           {Config(1, 1), Config(1, 256), Config(1, 1024),
            Config(1, 100).shared(21700)}) {
        int64_t ours = expectLargestGridRuns(program, symbol, config);
        // The model is not merely cautious: a larger grid finds no more room.
        void *module = loadForeignModule();
        Buffer cells(1);
        GantryKernelState state = {};
        uint32_t rounds = 0;
        void *params[] = {&cells.data, &rounds, &state};
        mgpuLaunchKernel(mgpuModuleGetFunction(module, symbol), 2 * ours + 8, 1,
                         1, config.block[0], 1, 1, config.sharedBytes, nullptr,
                         params, nullptr, 3);
        mgpuModuleUnload(module);
        GantrySimStatistics last;
        SIMULATOR(gantrySimGetStatistics)(&last, nullptr, sizeof(last));
        EXPECT_EQ(int64_t(last.maxResidentBlocks), 2 * ours)
            << getDevice().target << ' ' << symbol << ' ' << config.block[0];
      }
  }
}

TEST(Residency, CorrectsAnOldHip) {
  useSimulator("_hip63", "CHIP=gfx942 UNITS=2");
  Program program;
  // This HIP promises 32 and 3, and such grids would hang.
  EXPECT_EQ(expectLargestGridRuns(program, "rotateManySgprs", Config(1, 64)),
            28);
  EXPECT_EQ(
      expectLargestGridRuns(program, "rotate", Config(1, 64).shared(21700)), 2);
}

TEST(Residency, BarrierSpreadsItsAtomics) {
  useSimulator("", "UNITS=32");
  Program program;
  expectRotation(program.rotate, Config(2048, 1), 1);
  GantrySimStatistics last;
  SIMULATOR(gantrySimGetStatistics)(&last, nullptr, sizeof(last));
  // A round has two barriers.
  EXPECT_EQ(last.maxAtomicsPerLine, 2 * 64u);
}

} // namespace gantry::test
