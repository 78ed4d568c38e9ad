//===- CudaHeaderTest.cpp - Our declarations against CUDA's header --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Declarations.h"

#if __has_include(<cuda.h>)

// Declares each export under its own name, the older versions included.
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>

namespace gantry::test {

TEST(CudaHeader, Functions){
#define GANTRY_SYMBOL(member, hip, cuda, parameters)                           \
  EXPECT_DECLARED(cuda, parameters)
#include "Drivers/Common.def"
#define GANTRY_SYMBOL(name, need, parameters) EXPECT_DECLARED(name, parameters)
#include "Drivers/Cuda.def"
}

TEST(CudaHeader, Structures) {
  EXPECT_SAME(sizeof(abi::LaunchConfig), sizeof(CUlaunchConfig));
  EXPECT_SAME(offsetof(abi::LaunchConfig, block),
              offsetof(CUlaunchConfig, blockDimX));
  EXPECT_SAME(offsetof(abi::LaunchConfig, sharedBytes),
              offsetof(CUlaunchConfig, sharedMemBytes));
  EXPECT_SAME(offsetof(abi::LaunchConfig, stream),
              offsetof(CUlaunchConfig, hStream));
  EXPECT_SAME(offsetof(abi::LaunchConfig, attributes),
              offsetof(CUlaunchConfig, attrs));
  EXPECT_SAME(offsetof(abi::LaunchConfig, numAttributes),
              offsetof(CUlaunchConfig, numAttrs));
  EXPECT_SAME(sizeof(abi::LaunchAttribute), sizeof(CUlaunchAttribute));
  EXPECT_SAME(offsetof(abi::LaunchAttribute, value),
              offsetof(CUlaunchAttribute, value));
}

TEST(CudaHeader, Constants) {
  const abi::DeviceAttributes &ids = cuda::kDeviceAttributes;
  EXPECT_SAME(ids.maxBlockX, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X);
  EXPECT_SAME(ids.maxBlockX + 2, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z);
  EXPECT_SAME(ids.maxGridX, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
  EXPECT_SAME(ids.maxGridX + 2, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z);
  EXPECT_SAME(ids.computeUnits, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  EXPECT_SAME(ids.waveSize, CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  EXPECT_SAME(ids.maxSharedBytes,
              CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  EXPECT_SAME(ids.cooperative, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH);
  EXPECT_SAME(cuda::Major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  EXPECT_SAME(cuda::Minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  EXPECT_SAME(cuda::ClusterLaunch, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH);
  EXPECT_SAME(abi::OutOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_SAME(abi::NoDevice, CUDA_ERROR_NO_DEVICE);
  EXPECT_SAME(abi::BadHandle, CUDA_ERROR_INVALID_HANDLE);
  EXPECT_SAME(abi::EventTiming, CU_EVENT_DEFAULT);
  EXPECT_SAME(abi::NotReady, CUDA_ERROR_NOT_READY);
  EXPECT_SAME(abi::StreamNonBlocking, CU_STREAM_NON_BLOCKING);
  EXPECT_SAME(abi::EventNoTiming, CU_EVENT_DISABLE_TIMING);
  EXPECT_SAME(abi::AttachGlobal, CU_MEM_ATTACH_GLOBAL);
  EXPECT_SAME(abi::HostPortableMapped,
              CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
  EXPECT_SAME(abi::HostPortableMapped,
              CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
  EXPECT_SAME(abi::CaptureRelaxed, CU_STREAM_CAPTURE_MODE_RELAXED);
  EXPECT_SAME(abi::NotCapturing, CU_STREAM_CAPTURE_STATUS_NONE);
  EXPECT_SAME(abi::Capturing, CU_STREAM_CAPTURE_STATUS_ACTIVE);
  EXPECT_SAME(abi::LegacyStream, CU_STREAM_LEGACY);
  EXPECT_SAME(abi::PerThreadStream, CU_STREAM_PER_THREAD);
  EXPECT_SAME(abi::MaxThreads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  EXPECT_SAME(abi::StaticSharedBytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  EXPECT_SAME(abi::ScratchBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  EXPECT_SAME(abi::Registers, CU_FUNC_ATTRIBUTE_NUM_REGS);
  EXPECT_SAME(abi::MaxDynamicSharedBytes,
              CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  EXPECT_SAME(abi::Carveout,
              CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
  EXPECT_SAME(abi::RequiredClusterX, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
  EXPECT_SAME(abi::RequiredClusterX + 2,
              CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH);
  EXPECT_SAME(abi::NonPortableCluster,
              CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
  EXPECT_SAME(abi::Cooperative, CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
  EXPECT_SAME(abi::ClusterDimension, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
  EXPECT_SAME(cuda::ErrorLog, CU_JIT_ERROR_LOG_BUFFER);
  EXPECT_SAME(cuda::ErrorLogBytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  EXPECT_SAME(cuda::OptimizationLevel, CU_JIT_OPTIMIZATION_LEVEL);
}

} // namespace gantry::test

#else
TEST(CudaHeader, All) { GTEST_SKIP() << "CUDA's headers were not found"; }
#endif
