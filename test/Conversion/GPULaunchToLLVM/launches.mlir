// RUN: gantry-opt %s --gantry-pipeline | FileCheck %s --implicit-check-not=llvm.alloca

gpu.module @m {
  gpu.func @k(%x: i32) kernel { gpu.return }
  gpu.func @buffer(%a: memref<?xf32>) kernel { gpu.return }
  gpu.func @large(%a: !llvm.array<4096 x i32>) kernel { gpu.return }
}

// CHECK-LABEL: llvm.func @plain(
// CHECK:       llvm.alloca
// CHECK:       %[[NULL:.*]] = llvm.mlir.zero
// CHECK:       %[[K:.*]] = llvm.mlir.addressof @gantry.kernel.m.k
// CHECK:       llvm.call @mgpuLaunchKernel(%[[K]], %arg1,
// CHECK-NEXT:  llvm.call @gantryScopeFailed()
// CHECK:       llvm.call @mgpuStreamSynchronize(%[[NULL]])
// CHECK-NEXT:  llvm.call @gantryScopeFailed()
func.func @plain(%x: i32, %n: index) {
  gpu_launch.kernel @m::@k grid(%n) block(64) shared_memory(128) args(%x : i32)
  return
}

// CHECK-LABEL: llvm.func @entry_points(
// CHECK:       llvm.alloca
// CHECK:       llvm.call @mgpuLaunchClusterKernel(
// CHECK:       llvm.call @mgpuLaunchCooperativeKernel(
// CHECK-NOT:   llvm.call @mgpuLaunch
// CHECK-COUNT-7: llvm.call @gantryLaunch(
// CHECK-NOT:   llvm.call @mgpu
func.func @entry_points(%x: i32, %n: index) {
  gpu_launch.kernel @m::@k grid(4) block(64) cluster(2) args(%x : i32)
  gpu_launch.kernel @m::@k grid(4) block(64) cooperative args(%x : i32)

  gpu_launch.kernel @m::@k grid(4) block(64) cluster(2) cooperative args(%x : i32)
  gpu_launch.kernel @m::@k grid(auto) block(64) args(%x : i32)
  gpu_launch.kernel @m::@k grid(4) block(auto) args(%x : i32)
  gpu_launch.kernel @m::@k items(%n) block(64) args(%x : i32)
  gpu_launch.kernel @m::@k grid(4) block(64) cache(prefer_l1) args(%x : i32)
  // The other entry points take 32 bits of this.
  gpu_launch.kernel @m::@k grid(4) block(64) shared_memory(%n) args(%x : i32)
  gpu_launch.kernel @m::@k grid(4) block(64) shared_memory(0, per_thread 4) args(%x : i32)
  return
}

// One alloca, sized for the larger launch, serves the loop.
// CHECK-LABEL: llvm.func @loop(
// CHECK-NOT:   ^bb
// CHECK:       llvm.alloca %{{.*}} x !llvm.array<80 x i8>
// CHECK:       llvm.br
// CHECK-COUNT-2: llvm.call @mgpuLaunchKernel(
func.func @loop(%x: i32, %a: memref<?xf32>) {
  affine.for %i = 0 to 10 {
    memref.alloca_scope {
      affine.for %j = 0 to 10 {
        gpu_launch.kernel @m::@k grid(1) block(64) args(%x : i32)
        gpu_launch.kernel @m::@buffer grid(1) block(64) args(%a : memref<?xf32>)
      }
    }
  }
  return
}

// CHECK-LABEL: llvm.func @stream(
// CHECK:       llvm.alloca
// CHECK:       %[[STREAM:.*]] = llvm.inttoptr %arg1
// CHECK:       llvm.call @gantryStreamJoin(%[[STREAM]], %arg2)
// CHECK:       llvm.call @mgpuLaunchKernel({{.*}}, %[[STREAM]], %{{[0-9]+}}, %{{[0-9]+}}, %{{[0-9]+}})
// CHECK-NOT:   @mgpuStreamSynchronize
// CHECK:       llvm.return %[[STREAM]]
func.func @stream(%x: i32, %stream: i64, %ready: !gpu.async.token) -> !gpu.async.token {
  %done = gpu_launch.kernel async [%ready] stream(%stream : i64) @m::@k
      grid(1) block(64) args(%x : i32)
  return %done : !gpu.async.token
}

// CHECK-LABEL: llvm.func @loaded_argument(
// CHECK:       llvm.alloca %{{.*}} x !llvm.array<8 x i8>
// CHECK-NOT:   llvm.load
// CHECK:       llvm.store %arg0,
// CHECK:       llvm.call @mgpuLaunchKernel(
func.func @loaded_argument(%p: !llvm.ptr) {
  %a = llvm.load %p : !llvm.ptr -> !llvm.array<4096 x i32>
  gpu_launch.kernel @m::@large grid(1) block(64) args(%a : !llvm.array<4096 x i32>)
  return
}

// CHECK-LABEL: llvm.func @overwritten_argument(
// CHECK:       %[[COPY:.*]] = llvm.alloca %{{.*}} x !llvm.array<4096 x i32>
// CHECK:       llvm.alloca
// CHECK-NOT:   llvm.load
// CHECK:       "llvm.intr.memcpy"(%[[COPY]], %arg0,
// CHECK:       llvm.store %arg1, %arg0
// CHECK:       llvm.store %[[COPY]],
func.func @overwritten_argument(%p: !llvm.ptr, %x: i32) {
  %a = llvm.load %p : !llvm.ptr -> !llvm.array<4096 x i32>
  llvm.store %x, %p : i32, !llvm.ptr
  gpu_launch.kernel @m::@large grid(1) block(64) args(%a : !llvm.array<4096 x i32>)
  return
}

// CHECK-LABEL: llvm.func @queries(
// CHECK:       llvm.alloca
// CHECK:       %[[STATUS:.*]] = llvm.call @gantryOccupancy(
// CHECK:       llvm.call @gantryRaise(%[[STATUS]],
// CHECK-NEXT:  llvm.call @gantryScopeFailed()
// CHECK:       llvm.call @gantryDeviceHasCapability(
func.func @queries() -> (index, i1) {
  %blocks = gpu_launch.occupancy active_blocks @m::@k block(64)
  %has = gpu_launch.has_capability cooperative
  return %blocks, %has : index, i1
}

// CHECK:      llvm.mlir.global private @gantry.module.m()
// CHECK:      llvm.mlir.global private @gantry.kernel.m.k()
// CHECK:      llvm.func internal @gantry.release()
// CHECK-NEXT: %[[MODULE:.*]] = llvm.mlir.addressof @gantry.module.m
// CHECK-NEXT: llvm.call @gantryModuleRelease(%[[MODULE]])
// CHECK:      llvm.mlir.global_dtors dtors = [@gantry.release]
// CHECK:      llvm.mlir.global external constant @gantry_program()
