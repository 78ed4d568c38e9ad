//===- Residency.cpp - How many of a plan's blocks run at once ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Plan.h"

#include <algorithm>

using namespace gantry;

int64_t Plan::getSharedBytes(int64_t threads) const {
  int64_t bytes = 0;
  if (__builtin_mul_overflow(config.sharedBytesPerThread, threads, &bytes) ||
      __builtin_add_overflow(bytes, config.sharedBytes, &bytes))
    return INT64_MAX;
  return bytes;
}

bool Plan::fits(int64_t threads) const {
  return threads >= 1 && threads <= function->metadata.maxThreads &&
         getSharedBytes(threads) <= loaded.getMaxDynamicSharedBytes(*function);
}

Status Plan::computeResidency(int64_t threads, Residency &residency) const {
  Driver &driver = loaded.context.driver;
  int64_t bytes = getSharedBytes(threads);
  // CUDA's answer depends on the cache preference.
  CacheLock cacheLock;
  GANTRY_TRY(cacheLock.hold(loaded, cache));
  int blocks = 0;
  GANTRY_TRY(loaded.context.enter([&] {
    return driver.getActiveBlocks(&blocks, function->handle.function,
                                  static_cast<int>(threads), bytes);
  }));
  residency.perUnit = blocks;

  const KernelResources &resources = function->metadata.resources;
  if (device.chip && device.chip->unit && function->isDescribed) {
    int64_t ours =
        computeOccupancy(*device.chip, resources, threads, bytes)->blocks;
    if (ours == 0) {
      residency = {};
      return {};
    }
    // The driver's unit is the WGP, whatever the kernel's mode.
    if (device.chip->unit->paired && !resources.wgpMode)
      ours *= 2;
    residency.perUnit = std::min(residency.perUnit, ours);
  }

  // A block that fits can run alone, even where the driver counts none.
  int64_t size = getVolume(cluster);
  int64_t clusters =
      std::max<int64_t>(residency.perUnit * device.info.computeUnits, 1) / size;
  if (clusterMode == GANTRY_CLUSTERS_HARDWARE) {
    Dispatch shape = {function->handle.function,
                      cluster,
                      {threads, 1, 1},
                      cluster,
                      static_cast<uint32_t>(bytes),
                      false,
                      nullptr,
                      nullptr,
                      nullptr};
    int64_t placed = 0;
    GANTRY_TRY(
        driver.getActiveClusters(device, shape, residency.perUnit, placed));
    clusters = std::min(clusters, placed);
  }
  residency.perDevice = clusters * size;
  return {};
}

Status Plan::getResidency(int64_t threads, Residency &residency) {
  residency = {};
  if (!fits(threads))
    return {};
  std::array<int64_t, 7> key = {threads,     getSharedBytes(threads),
                                cache.value, clusterMode,
                                cluster[0],  cluster[1],
                                cluster[2]};
  {
    std::shared_lock lock(loaded.residencyMutex);
    if (auto known = loaded.residencies.find(key);
        known != loaded.residencies.end()) {
      residency = known->second;
      return {};
    }
  }
  GANTRY_TRY(computeResidency(threads, residency));
  constexpr size_t mostRemembered = 1024;
  std::unique_lock lock(loaded.residencyMutex);
  if (loaded.residencies.size() == mostRemembered)
    loaded.residencies.clear();
  loaded.residencies[key] = residency;
  return {};
}

Status Plan::query(GantryOccupancyQuery query, int64_t &result) {
  result = 0;
  bool isCooperativeQuery = query == GANTRY_OCCUPANCY_MAX_COOPERATIVE_GRID;
  if (isCooperativeQuery && !device.has(GANTRY_CAPABILITY_COOPERATIVE))
    return {};
  cooperative = isCooperativeQuery || has(GANTRY_LAUNCH_COOPERATIVE);
  GANTRY_TRY(chooseCluster());
  GANTRY_TRY(chooseFunction());
  chooseCache();
  GANTRY_TRY(chooseBlock());
  int64_t threads = getSafeVolume(block);
  Residency residency;
  GANTRY_TRY(getResidency(threads, residency));

  switch (query) {
  case GANTRY_OCCUPANCY_ACTIVE_BLOCKS:
    result = residency.perUnit;
    return {};
  case GANTRY_OCCUPANCY_MAX_BLOCK_SIZE:
    if (!loaded.kernel.descriptor.blockSize[0]) {
      // Residency falls as blocks grow, so the last that runs can be bisected.
      for (int64_t step = kMaxBlockThreads; step; step /= 2) {
        GANTRY_TRY(getResidency(result + step, residency));
        result += residency.perDevice ? step : 0;
      }
      return {};
    }
    [[fallthrough]];
  case GANTRY_OCCUPANCY_PREFERRED_BLOCK_SIZE:
    result = residency.perDevice ? threads : 0;
    return {};
  case GANTRY_OCCUPANCY_SUGGESTED_GRID:
  case GANTRY_OCCUPANCY_MAX_COOPERATIVE_GRID:
    result = residency.perDevice;
    return {};
  case GANTRY_OCCUPANCY_ACTIVE_CLUSTERS:
    result = residency.perDevice / getVolume(cluster);
    return {};
  }
  return fail(GANTRY_ERROR_INVALID_ARGUMENT, "there is no occupancy query %d",
              query);
}
