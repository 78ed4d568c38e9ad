//===- CudaDriver.cpp - NVIDIA GPUs ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Drivers/Driver.h"

using namespace gantry;

namespace {
class CudaDriver : public Driver {
public:
  CudaDriver() : Driver(Vendor::NVIDIA, "cuda") {
#define GANTRY_SYMBOL(symbol, need, parameters) declare(symbol, #symbol, need);
#include "Drivers/Cuda.def"
  }

  std::string describeResult(int result) const override {
    const char *errorName = nullptr, *text = nullptr;
    cuGetErrorName.callRaw(result, &errorName);
    cuGetErrorString.callRaw(result, &text);
    return format("%s (%d): %s", errorName ? errorName : "an unknown error",
                  result, text ? text : "no description");
  }

  Status getContextId(uint64_t &id) override {
    if (cuCtxGetId.callRaw(nullptr, &id) == 0)
      return {};
    void *context = nullptr;
    GANTRY_TRY(getContext(context));
    if (!context)
      GANTRY_TRY(setDevice(0));
    return cuCtxGetId(nullptr, &id);
  }

  Status getContext(void *&context) override {
    return cuCtxGetCurrent(&context);
  }
  Status setContext(void *context) override { return cuCtxSetCurrent(context); }

  bool isContextAlive(void *context, uint64_t id) override {
    uint64_t actual = 0;
    return cuCtxGetId.callRaw(context, &actual) == 0 && actual == id;
  }

  /// The primary context is the one that frameworks use. We never release it.
  Status setDevice(int device) override {
    void *context = nullptr;
    GANTRY_TRY(cuDevicePrimaryCtxRetain(&context, device));
    return setContext(context);
  }

  Status getStreamId(void *stream, uint64_t contextId, uint64_t &id) override {
    return cuStreamGetId(stream, &id);
  }

  Status copy(void *to, const void *from, size_t bytes, void *stream) override {
    return cuMemcpyAsync(to, from, bytes, stream);
  }

  Status loadModule(const Device &device, const void *image, int optLevel,
                    Owned &module) override {
    char log[4096] = {};
    int options[] = {cuda::ErrorLog, cuda::ErrorLogBytes,
                     cuda::OptimizationLevel};
    void *values[] = {log, reinterpret_cast<void *>(sizeof(log) - 1),
                      reinterpret_cast<void *>(intptr_t{optLevel})};
    Status status = module.ensure(unloadModule, cuModuleLoadDataEx, image,
                                  optLevel < 0 ? 2 : 3, options, values);
    if (status.failed() && log[0])
      status.getError().message += format("\n%s", log);
    return status;
  }

  /// Lifts CUDA's opt-in limits once; the runtime enforces its own attributes.
  Status getFunction(const Device &device, void *module, const char *symbol,
                     FunctionHandle &handle) override {
    GANTRY_TRY(getModuleFunction(&handle.function, module, symbol));
    int staticBytes = 0;
    GANTRY_TRY(getFunctionAttribute(&staticBytes, abi::StaticSharedBytes,
                                    handle.function));
    GANTRY_TRY(setFunctionAttribute(
        handle.function, abi::MaxDynamicSharedBytes,
        static_cast<int>(device.info.maxSharedBytes) - staticBytes));
    if (device.info.maxClusterBlocks <= device.portableClusterBlocks)
      return {};
    return setFunctionAttribute(handle.function, abi::NonPortableCluster, 1);
  }

  Status getRequiredCluster(const Device &device, void *function,
                            Dim3 &cluster) override {
    if (!device.has(GANTRY_CAPABILITY_CLUSTERS))
      return {};
    for (int axis = 0; axis < 3; ++axis) {
      int size = 0;
      GANTRY_TRY(
          getFunctionAttribute(&size, abi::RequiredClusterX + axis, function));
      cluster[axis] = size;
    }
    return {};
  }

  Status setCache(const Device &device, FunctionHandle &handle,
                  CacheChoice choice) override {
    return setFunctionAttribute(handle.function, abi::Carveout,
                                getCarveout(choice.value));
  }

  Status getActiveClusters(const Device &device, const Dispatch &shape,
                           int64_t blocksPerUnit, int64_t &clusters) override {
    ExtendedLaunch config(shape);
    int count = 0;
    GANTRY_TRY(cuOccupancyMaxActiveClusters(&count, shape.function, &config));
    clusters = count;
    return {};
  }

  Status launch(const Dispatch &dispatch) override {
    ExtendedLaunch config(dispatch);
    return cuLaunchKernelEx(&config, dispatch.function, dispatch.params,
                            dispatch.extra);
  }

private:
  Status describeDevice(Device &device) override {
    int index = device.info.index, major = 0, minor = 0, clusters = 0;
    char deviceName[256] = {};
    GANTRY_TRY(cuDeviceGetName(deviceName, sizeof(deviceName) - 1, index));
    GANTRY_TRY(getDeviceAttribute(&major, cuda::Major, index));
    GANTRY_TRY(getDeviceAttribute(&minor, cuda::Minor, index));
    GANTRY_TRY(getDeviceAttribute(&clusters, cuda::ClusterLaunch, index));
    device.name = deviceName;
    device.target = format("sm_%d%d", major, minor);
    device.chip = findChip(device.target);
    if (!clusters)
      device.missing[GANTRY_CAPABILITY_CLUSTERS] = "the chip has no clusters";
    return {};
  }

#define GANTRY_SYMBOL(symbol, need, parameters) Symbol<void parameters> symbol;
#include "Drivers/Cuda.def"
};
} // namespace

std::unique_ptr<Driver> gantry::createCudaDriver() {
  return std::make_unique<CudaDriver>();
}
