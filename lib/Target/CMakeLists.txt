gantry_add_library(GantryCompiledModule
  SOURCES CompiledModule.cpp
  LINK GantryChips
  MLIR MLIRGPUDialect)

gantry_add_library(GantryTarget
  SOURCES
    AMDGPUBackend.cpp
    Arguments.cpp
    Backend.cpp
    EmitImage.cpp
    GatherBinaries.cpp
    Libraries.cpp
    Linker.cpp
    Memory.cpp
    NVPTXBackend.cpp
    Pipeline.cpp
    Prepare.cpp
    Recovery.cpp
    SplitTargets.cpp
  DEPENDS GantryTargetIncGen
  LINK GantryKernelLowering lldCommon lldELF
  COMPONENTS
    AMDGPUAsmParser AMDGPUCodeGen AMDGPUDesc AMDGPUInfo FrontendOffloading
    IRReader Linker NVPTXCodeGen NVPTXDesc NVPTXInfo Passes nativecodegen
    ${LLVM_NATIVE_ARCH}AsmParser
  MLIR
    MLIRAMDGPUDialect MLIRBuiltinToLLVMIRTranslation MLIRGPUToLLVMIRTranslation
    MLIRLLVMToLLVMIRTranslation MLIRNVVMToLLVMIRTranslation
    MLIRROCDLToLLVMIRTranslation)
