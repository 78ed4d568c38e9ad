gantry_add_library(GantryTransforms PRECOMPILED_HEADERS
  SOURCES
    CheckBarriers.cpp
    Import.cpp
    InlineAsync.cpp
    Plan.cpp
  DEPENDS GantryTransformsIncGen
  LINK GantryAnalysis GantryDialect
  MLIR MLIRArithDialect MLIRAsyncDialect MLIRFuncDialect MLIRGPUTransforms
    MLIRLLVMDialect MLIRMemRefDialect MLIRPass)
