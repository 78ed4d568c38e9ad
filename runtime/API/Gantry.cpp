//===- Gantry.cpp - The runtime's own entry points ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "API/Edge.h"
#include "Core/Capture.h"
#include "Core/Launch.h"
#include "Core/Memory.h"
#include "Core/Module.h"
#include "Core/OwnStreams.h"
#include "Core/Plan.h"
#include "Drivers/Loader.h"

using namespace gantry;

/// Runs `body` on a kernel as it is loaded on `device`.
template <typename Body>
static GantryStatus withKernel(void *function, int32_t device, Body body) {
  return returnStatus([&] {
    Kernel *kernel = nullptr;
    GANTRY_TRY(Kernel::get(function, kernel));
    return kernel->blame([&] {
      Context *context = nullptr;
      LoadedKernel *loaded = nullptr;
      GANTRY_TRY(Context::getForDevice(device, context));
      GANTRY_TRY(kernel->load(*context, loaded));
      return body(*loaded);
    }());
  });
}

template <typename Body>
static GantryStatus withDevice(int32_t index, Body body) {
  return returnStatus([&] {
    Device *device = nullptr;
    GANTRY_TRY(getDevice(index, device));
    return body(*device);
  });
}

/// Gives the caller a result.
template <typename T, typename Value>
static Status store(T *result, const char *name, const Value &value) {
  GANTRY_TRY(checkNotNull(result, name));
  *result = value;
  return {};
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

GantryStatus gantryLaunch(void *function, const GantryLaunchConfig *config,
                          void **params) {
  return returnStatus([&] {
    bool hasStream = config && config->structSize >= sizeof(*config);
    void *stream = resolveStream(hasStream ? config->stream : nullptr);
    return launch(function, config, stream, params, nullptr);
  });
}

void gantryModuleRelease(GantryModuleDescriptor *module) {
  runRelease([&] { return module ? Module::release(*module) : Status(); });
}

GantryStatus gantryOccupancy(void *function, GantryOccupancyQuery query,
                             const GantryLaunchConfig *config,
                             int64_t *result) {
  return withKernel(function, GANTRY_CURRENT_DEVICE, [&](LoadedKernel &loaded) {
    GANTRY_TRY(checkNotNull(result, "result"));
    GANTRY_TRY(Plan::checkConfig(config));
    GantryLaunchConfig shape = *config;
    shape.flags |= GANTRY_LAUNCH_AUTO_GRID;
    if (query == GANTRY_OCCUPANCY_PREFERRED_BLOCK_SIZE ||
        query == GANTRY_OCCUPANCY_MAX_BLOCK_SIZE)
      shape.flags |= GANTRY_LAUNCH_AUTO_BLOCK;
    return Plan(loaded, shape).query(query, *result);
  });
}

GantryStatus gantryKernelSetAttribute(void *function, int32_t device,
                                      GantryKernelAttribute attribute,
                                      int64_t value) {
  return withKernel(function, device, [&](LoadedKernel &loaded) {
    GANTRY_TRY(loaded.setAttribute(attribute, value));
    ++settingsGeneration;
    return Status();
  });
}

GantryStatus gantryKernelGetAttribute(void *function, int32_t device,
                                      GantryKernelAttribute attribute,
                                      int64_t *value) {
  return withKernel(function, device, [&](LoadedKernel &loaded) {
    GANTRY_TRY(checkNotNull(value, "value"));
    return loaded.getAttribute(attribute, *value);
  });
}

GantryStatus gantryFunctionSetCache(void *function, int32_t cache) {
  return returnStatus([&] {
    Kernel *kernel = nullptr;
    GANTRY_TRY(Kernel::get(function, kernel));
    GANTRY_TRY(kernel->blame(checkCache(cache)));
    kernel->cache = cache;
    ++settingsGeneration;
    return Status();
  });
}

GantryStatus gantryFunctionGetCache(void *function, int32_t *cache) {
  return returnStatus([&] {
    Kernel *kernel = nullptr;
    GANTRY_TRY(Kernel::get(function, kernel));
    return store(cache, "cache", kernel->cache);
  });
}

//===----------------------------------------------------------------------===//
// Drivers and devices
//===----------------------------------------------------------------------===//

GantryStatus gantrySelectDriver(const char *name, const char *chips) {
  return returnStatus([&] {
    GANTRY_TRY(checkNotNull(name, "name"));
    return selectDriver(name, chips);
  });
}

const GantryLibraryInfo *gantrySurveyLibrary(int32_t index) {
  const GantryLibraryInfo *info = nullptr;
  runBody([&] {
    const auto &attempts = getSurvey().attempts;
    if (static_cast<size_t>(index) < attempts.size())
      info = &attempts[index].info;
    return Status();
  }).ignore();
  return info;
}

const GantryDeviceInfo *gantrySurveyDevice(int32_t index) {
  const GantryDeviceInfo *info = nullptr;
  runBody([&] {
    int32_t count = 0;
    for (const auto &driver : getSurvey().drivers)
      for (const auto &device : driver->devices)
        if (count++ == index)
          info = &device->info;
    return Status();
  }).ignore();
  return info;
}

GantryStatus gantryDeviceCount(int32_t *count) {
  return returnStatus([&] {
    Driver *driver = nullptr;
    GANTRY_TRY(getDriver(driver));
    return store(count, "count", static_cast<int32_t>(driver->devices.size()));
  });
}

GantryStatus gantryDeviceInfo(int32_t index, const GantryDeviceInfo **info) {
  return withDevice(
      index, [&](Device &device) { return store(info, "info", &device.info); });
}

GantryStatus gantryDeviceHasCapability(int32_t index,
                                       GantryCapability capability,
                                       int32_t *result) {
  return withDevice(index, [&](Device &device) {
    if (static_cast<unsigned>(capability) >= kNumCapabilities)
      return fail(GANTRY_ERROR_INVALID_ARGUMENT, "there is no capability %d",
                  capability);
    return store(result, "result", device.has(capability));
  });
}

GantryStatus gantryDeviceSetCache(int32_t index, int32_t cache) {
  return withDevice(index, [&](Device &device) {
    GANTRY_TRY(checkCache(cache));
    device.cache = cache;
    ++settingsGeneration;
    return Status();
  });
}

GantryStatus gantryDeviceGetCache(int32_t index, int32_t *cache) {
  return withDevice(index, [&](Device &device) {
    return store(cache, "cache", device.cache);
  });
}

//===----------------------------------------------------------------------===//
// Graphs, streams and events
//===----------------------------------------------------------------------===//

GantryStatus gantryCaptureBegin(void *stream) {
  return returnStatus([&](Context &context) {
    return Capture::begin(context, resolveStream(stream));
  });
}

GantryStatus gantryCaptureEnd(void *stream, GantryGraph **graph) {
  return returnStatus([&](Context &context) {
    GANTRY_TRY(store(graph, "graph", nullptr));
    return Capture::end(context, resolveStream(stream), *graph);
  });
}

GantryStatus gantryStreamIsCapturing(void *stream, int32_t *capturing) {
  return returnStatus([&](Context &context) {
    std::optional<uint64_t> id;
    GANTRY_TRY(context.driver.getCapture(resolveStream(stream), id));
    return store(capturing, "capturing", id.has_value());
  });
}

GantryStatus gantryGraphLaunch(GantryGraph *graph, void *stream) {
  return returnStatus([&](Context &context) {
    GANTRY_TRY(checkNotNull(graph, "graph"));
    return Capture::launch(context, *graph, resolveStream(stream));
  });
}

GantryStatus gantryGraphDestroy(GantryGraph *graph) {
  if (getPhase() != Phase::Running)
    return GANTRY_SUCCESS;
  return returnStatus([&](Context &) { return Capture::destroy(graph); });
}

static GantryStatus query(Status (Driver::*poll)(void *, bool &) const,
                          void *handle, int32_t *done) {
  return returnStatus([&](Context &context) {
    bool isDone = false;
    Driver &driver = context.driver;
    GANTRY_TRY(
        outsideCapture(driver, [&] { return (driver.*poll)(handle, isDone); }));
    return store(done, "done", isDone);
  });
}

GantryStatus gantryStreamQuery(void *stream, int32_t *done) {
  return query(&Driver::pollStream, resolveStream(stream), done);
}

GantryStatus gantryEventQuery(void *event, int32_t *done) {
  return query(&Driver::pollEvent, event, done);
}

GantryStatus gantryTimingEventCreate(void **event) {
  return returnStatus([&](Context &context) {
    GANTRY_TRY(store(event, "event", nullptr));
    GANTRY_TRY(context.driver.createEvent(event, abi::EventTiming));
    trackResource(Resource::Event, *event);
    return Status();
  });
}

GantryStatus gantryEventElapsed(void *start, void *end, float *milliseconds) {
  return returnStatus([&](Context &context) {
    GANTRY_TRY(checkNotNull(milliseconds, "milliseconds"));
    return context.driver.getElapsedTime(milliseconds, start, end);
  });
}

void *gantryTokenStream(void) {
  void *stream = resolveStream(nullptr);
  if (!stream)
    runInScope(
        [&](Context &context) { return getTokenStream(context, stream); });
  return stream;
}

void gantryStreamJoin(void *stream, void *other) {
  runInScope([&](Context &context) {
    return joinStreams(context, resolveStream(stream), resolveStream(other));
  });
}

void gantryMemFill(void *to, const void *element, size_t elementBytes,
                   size_t count, void *stream) {
  if (count && elementBytes)
    runInScope([&](Context &context) {
      GANTRY_TRY(checkNotNull(element, "element"));
      return fillMemory(context, to,
                        {static_cast<const char *>(element), elementBytes},
                        count, resolveStream(stream));
    });
}

GantryStatus gantrySynchronize(void) {
  if (getPhase() == Phase::Exiting)
    return GANTRY_SUCCESS;
  return returnStatus([] { return Stream::waitForAll(); });
}
