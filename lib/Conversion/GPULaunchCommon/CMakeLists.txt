# The vendors' hooks and the code that they serve call each other, so they are
# one library.
gantry_add_library(GantryKernelLowering PRECOMPILED_HEADERS
  SOURCES
    Allocas.cpp
    Barriers.cpp
    BoundsChecks.cpp
    BuildVariants.cpp
    Collectives.cpp
    ConvertKernelsToLLVM.cpp
    DeviceBuilder.cpp
    ExpandKernelOps.cpp
    Float8.cpp
    FunctionLowering.cpp
    Log.cpp
    Math.cpp
    Ops.cpp
    StridedLoops.cpp
    TileCopies.cpp
    ../GPULaunchToNVVM/BulkCopies.cpp
    ../GPULaunchToNVVM/GPULaunchToNVVM.cpp
    ../GPULaunchToROCDL/GPULaunchToROCDL.cpp
    ../GPULaunchToROCDL/TensorDataMover.cpp
  DEPENDS GantryKernelLoweringIncGen
  LINK GantryAnalysis GantryCompiledModule
  COMPONENTS TargetParser
  MLIR
    MLIRAffineToStandard MLIRAffineTransforms MLIRArithToLLVM
    MLIRArithTransforms MLIRArithUtils MLIRControlFlowToLLVM MLIRFuncToLLVM
    MLIRGPUToNVVMTransforms MLIRGPUToROCDLTransforms MLIRGPUUtils
    MLIRIndexToLLVM MLIRMathToLLVM MLIRMathTransforms MLIRMemRefToLLVM
    MLIRMemRefTransforms MLIRNVVMToLLVM MLIRSCFToControlFlow MLIRUBToLLVM
    MLIRVectorToLLVM MLIRVectorToSCF MLIRVectorTransforms)
