//===- Main.cpp - Runs a program as a process -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "API/Edge.h"
#include "Drivers/Loader.h"

#include <algorithm>
#include <cstdlib>

using namespace gantry;

/// The AMD chips that `program` was built for, in its own order.
static std::vector<std::string> findAmdChips(const GantryProgram &program) {
  std::vector<std::string> chips;
  for (uint32_t i = 0; i < program.numKernels; ++i) {
    const GantryKernelDescriptor &kernel = *program.kernels[i];
    if (kernel.version > GANTRY_DESCRIPTOR_VERSION)
      continue;
    for (uint32_t j = 0; j < kernel.module->numImages; ++j) {
      std::string error;
      auto target = Target::parse(kernel.module->images[j].target, error);
      if (!target || target->chip->vendor != Vendor::AMD)
        continue;
      // For a generic target, take a member whose make-up we know.
      for (const Chip &chip : getChips())
        if (chip.generic == target->chip->name && chip.unit)
          target->chip = &chip;
      if (!std::count(chips.begin(), chips.end(), target->str()))
        chips.push_back(target->str());
    }
  }
  return chips;
}

static Status findMain(const GantryProgram *program,
                       const GantryHostFunction *&entry) {
  if (!program || program->magic != GANTRY_PROGRAM_MAGIC)
    return fail(GANTRY_ERROR_INVALID_ARGUMENT, "this is not a Gantry program");
  if (program->version > GANTRY_DESCRIPTOR_VERSION)
    return fail(GANTRY_ERROR_UNSUPPORTED,
                "the program has version %u, but this runtime reads up to "
                "version %u; update the runtime",
                program->version, GANTRY_DESCRIPTOR_VERSION);
  for (uint32_t i = 0; i < program->numFunctions; ++i)
    if (std::string_view((entry = &program->functions[i])->name) == "main")
      return {};
  return fail(GANTRY_ERROR_INVALID_ARGUMENT,
              "the program has no function @main");
}

static Status chooseSimulatorChip(const GantryProgram &program) {
  const char *driver = getEnvironment("GANTRY_DRIVER");
  if (!driver || std::string_view(driver) != "sim" ||
      getEnvironment("GANTRY_SIM_CHIP") || getPhase() != Phase::Unused)
    return {};
  // Only the simulator knows which chips it has, so each is tried.
  Status refusals;
  for (const std::string &chip : findAmdChips(program)) {
    Status status = selectDriver("sim", chip.c_str());
    if (!status.failed())
      return {};
    refusals.update(std::move(status));
  }
  return refusals;
}

int gantryRunMain(const GantryProgram *program) {
  const GantryHostFunction *entry = nullptr;
  GantryStatus status = returnStatus([&] {
    GANTRY_TRY(findMain(program, entry));
    return chooseSimulatorChip(*program);
  });
  int32_t exitCode = 0;
  if (status == GANTRY_SUCCESS) {
    void *result = &exitCode;
    gantryScopeBegin(nullptr);
    entry->call(&result);
    // This also flushes what kernels printed ahead of a failure.
    gantryRaise(gantrySynchronize(), nullptr);
    status = gantryScopeEnd();
  }
  if (status == GANTRY_SUCCESS)
    return exitCode;
  printMessage("error", gantryErrorMessage());
  return EXIT_FAILURE;
}
