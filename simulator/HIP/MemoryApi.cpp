//===- MemoryApi.cpp - HIP's functions for memory -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HIP/Driver.h"

using namespace gantry::sim;

static Status allocate(Driver &driver, void **result, size_t size,
                       Allocation::Kind kind) {
  if (Status status = give(result, nullptr))
    return status;
  if (Status status = driver.checkCaptureMode())
    return status;
  if (size == 0)
    return kind == Allocation::Managed ? Code::InvalidValue : Code::Success;
  Gpu &gpu = driver.getCurrentGpu();
  uint64_t numFree = gpu.settings.memoryBytes - gpu.allocatedBytes;
  // Host memory is not counted, but is held to the same size.
  Allocation *allocation =
      size > (kind == Allocation::Device ? numFree : gpu.settings.memoryBytes)
          ? nullptr
          : driver.memory.allocate(kind, gpu.device.getOrdinal(), size);
  if (!allocation)
    return {Code::OutOfMemory, "out of memory: " + std::to_string(size) +
                                   " bytes wanted, " + std::to_string(numFree) +
                                   " free (see GANTRY_SIM_MEMORY)"};
  if (kind == Allocation::Device)
    gpu.allocatedBytes += size;
  return give(result, toPointer(allocation->address));
}

/// Releases the allocation or registration that starts at `pointer`. It waits
/// for the device, but reports no fault: a finalizer would lose that.
static Status deallocate(Driver &driver, void *pointer, bool isRegistered) {
  if (Status status = driver.checkCaptureMode())
    return status;
  if (!pointer)
    return isRegistered ? Code::InvalidValue : Code::Success;
  uint64_t address = toAddress(pointer);
  // Only the device that was current at the allocation is waited for. Other
  // threads may run meanwhile, so it is looked up again.
  if (const Allocation *allocation = driver.memory.findForHost(address))
    driver.queues.drain(allocation->device);
  Allocation *allocation = driver.memory.findForHost(address);
  if (!allocation || allocation->address != address ||
      allocation->kind == Allocation::Code ||
      (allocation->kind == Allocation::Registered) != isRegistered) {
    if (isRegistered)
      return Code::HostMemoryNotRegistered;
    return {Code::InvalidValue, "no allocation starts at this address"};
  }
  if (allocation->kind == Allocation::Device)
    driver.gpus[allocation->device].allocatedBytes -= allocation->size;
  driver.memory.release(*allocation);
  return {};
}

GANTRY_SIM_API int hipMalloc(void **result, size_t size) {
  return enter(__func__, [&](Driver &driver) {
    return allocate(driver, result, size, Allocation::Device);
  });
}

GANTRY_SIM_API int hipMallocManaged(void **result, size_t size,
                                    unsigned flags) {
  return enter(__func__, [&](Driver &driver) -> Status {
    constexpr unsigned attachGlobal = 1, attachHost = 2;
    if (flags != attachGlobal && flags != attachHost)
      return Code::InvalidValue;
    return allocate(driver, result, size, Allocation::Managed);
  });
}

GANTRY_SIM_API int hipHostMalloc(void **result, size_t size, unsigned flags) {
  return enter(__func__, [&](Driver &driver) -> Status {
    constexpr unsigned coherentAndNot = 3u << 30;
    if ((flags & coherentAndNot) == coherentAndNot)
      return Code::InvalidValue;
    return allocate(driver, result, size, Allocation::Pinned);
  });
}

GANTRY_SIM_API int hipFree(void *pointer) {
  return enter(__func__, [&](Driver &driver) {
    return deallocate(driver, pointer, /*isRegistered=*/false);
  });
}

GANTRY_SIM_API int hipHostFree(void *pointer) {
  return enter(__func__, [&](Driver &driver) {
    return deallocate(driver, pointer, /*isRegistered=*/false);
  });
}

GANTRY_SIM_API int hipHostRegister(void *pointer, size_t size, unsigned flags) {
  return enter(__func__, [&](Driver &driver) -> Status {
    constexpr uint64_t maxSize = uint64_t{1} << 40;
    if (!pointer || size == 0 || size > maxSize || flags > 15)
      return Code::InvalidValue;
    if (Status status = driver.checkCaptureMode())
      return status;
    if (!driver.memory.registerHost(pointer, size, getThreadState().device,
                                    driver.settings.aliasesHostMemory))
      return Code::HostMemoryAlreadyRegistered;
    return {};
  });
}

GANTRY_SIM_API int hipHostUnregister(void *pointer) {
  return enter(__func__, [&](Driver &driver) {
    return deallocate(driver, pointer, /*isRegistered=*/true);
  });
}

GANTRY_SIM_API int hipHostGetDevicePointer(void **result, void *pointer,
                                           unsigned flags) {
  return enter(__func__, [&](Driver &driver) -> Status {
    uint64_t address = toAddress(pointer);
    if (flags || !driver.memory.findForHost(address))
      return Code::InvalidValue;
    return give(result, toPointer(address));
  });
}

GANTRY_SIM_API int hipMemGetInfo(size_t *free, size_t *total) {
  return enter(__func__, [&](Driver &driver) {
    const Gpu &gpu = driver.getCurrentGpu();
    if (Status status = give(total, gpu.settings.memoryBytes))
      return status;
    return give(free, gpu.settings.memoryBytes - gpu.allocatedBytes);
  });
}

GANTRY_SIM_API int hipPointerGetAttribute(void *result, int attribute,
                                          void *pointer) {
  enum {
    MemoryType = 2,
    DevicePointer = 3,
    HostPointer = 4,
    IsManaged = 8,
    DeviceOrdinal = 9,
    RangeStart = 11,
    RangeSize = 12,
  };
  enum { HostType = 1, DeviceType = 2, ManagedType = 3 };
  return enter(__func__, [&](Driver &driver) -> Status {
    uint64_t address = toAddress(pointer);
    const Allocation *allocation = driver.memory.findForHost(address);
    if (!allocation)
      return {Code::InvalidValue, "HIP does not know this address"};
    auto *number = static_cast<int *>(result);
    auto *wide = static_cast<uint64_t *>(result);
    bool isManaged = allocation->kind == Allocation::Managed;
    switch (attribute) {
    case MemoryType:
      return give(number, isManaged                    ? ManagedType
                          : allocation->isHostMemory() ? HostType
                                                       : DeviceType);
    case DevicePointer:
      return give(wide, address);
    case HostPointer:
      if (!allocation->isHostMemory())
        return Code::InvalidValue;
      return give(wide, toAddress(allocation->translate(address)));
    case IsManaged:
      return give(number, isManaged);
    case DeviceOrdinal:
      return give(number, allocation->device);
    case RangeStart:
      return give(wide, allocation->address);
    case RangeSize:
      return give(wide, allocation->size);
    }
    return Code::NotSupported;
  });
}

static Status findEnd(Driver &driver, const void *pointer, uint64_t size,
                      CopyEnd &end) {
  end.address = toAddress(pointer);
  const Allocation *allocation = driver.memory.findForHost(end.address);
  end.isPageable = !allocation;
  if (allocation ? allocation->contains(end.address, size)
                 : pointer && !Memory::isDeviceAddress(end.address))
    return {};
  return {Code::InvalidValue, "invalid range: " + std::to_string(size) +
                                  " bytes that begin " +
                                  driver.memory.describe(end.address, size)};
}

static Status copy(Driver &driver, void *target, const void *source,
                   size_t size, int kind, void *handle, bool waits) {
  enum { HostToHost = 0, Default = 4, DeviceToDeviceNoUnits = 1024 };
  if ((kind < 0 || kind > Default) && kind != DeviceToDeviceNoUnits)
    return Code::InvalidMemcpyDirection;
  StreamPointer stream;
  if (Status status = driver.findStream(handle, stream))
    return status;
  if (size == 0)
    return {};
  Copy work = {{}, {}, size};
  if (Status status = findEnd(driver, target, size, work.target))
    return status;
  if (Status status = findEnd(driver, source, size, work.source))
    return status;
  // Otherwise HIP goes by the pointers, whatever the direction says.
  if (work.target.isPageable && work.source.isPageable && kind != HostToHost &&
      kind != Default)
    return {Code::InvalidValue, "neither end of the copy is device memory"};

  Ticket ticket;
  if (Status status = driver.submit(stream, {work}, &ticket))
    return status;
  // A copy with pageable memory holds the host until its stream has done it.
  waits |= work.target.isPageable || work.source.isPageable;
  return waits && ticket.stream ? driver.queues.wait(ticket) : Status();
}

GANTRY_SIM_API int hipMemcpy(void *target, const void *source, size_t size,
                             int kind) {
  return enter(__func__, [&](Driver &driver) {
    if (Status status = driver.checkNoCapture(Code::StreamCaptureImplicit))
      return status;
    return copy(driver, target, source, size, kind, nullptr, /*waits=*/true);
  });
}

GANTRY_SIM_API int hipMemcpyAsync(void *target, const void *source, size_t size,
                                  int kind, void *stream) {
  return enter(__func__, [&](Driver &driver) {
    return copy(driver, target, source, size, kind, stream, /*waits=*/false);
  });
}

template <typename T>
static int fill(const char *name, void *target, T value, size_t count,
                void *handle, bool isAsync = true) {
  return enter(name, [&](Driver &driver) -> Status {
    if (!isAsync)
      if (Status status = driver.checkNoCapture(Code::StreamCaptureImplicit))
        return status;
    StreamPointer stream;
    if (Status status = driver.findStream(handle, stream))
      return status;
    if (count == 0)
      return {};
    uint64_t size = llvm::SaturatingMultiply<uint64_t>(count, sizeof(T));
    CopyEnd end;
    if (Status status = findEnd(driver, target, size, end))
      return status;
    if (end.isPageable)
      return {Code::InvalidValue, "pageable memory cannot be filled"};
    return driver.submit(stream, {Fill{end.address, size, value, sizeof(T)}});
  });
}

/// Like HIP's, it does not wait for device memory to be filled.
GANTRY_SIM_API int hipMemset(void *target, int value, size_t count) {
  return fill<uint8_t>(__func__, target, value, count, nullptr,
                       /*isAsync=*/false);
}

GANTRY_SIM_API int hipMemsetAsync(void *target, int value, size_t count,
                                  void *stream) {
  return fill<uint8_t>(__func__, target, value, count, stream);
}

GANTRY_SIM_API int hipMemsetD8Async(void *target, uint8_t value, size_t count,
                                    void *stream) {
  return fill(__func__, target, value, count, stream);
}

GANTRY_SIM_API int hipMemsetD16Async(void *target, uint16_t value, size_t count,
                                     void *stream) {
  return fill(__func__, target, value, count, stream);
}

GANTRY_SIM_API int hipMemsetD32Async(void *target, int value, size_t count,
                                     void *stream) {
  return fill<uint32_t>(__func__, target, value, count, stream);
}
