gantry_add_library(GantryDriver
  SOURCES
    Cache.cpp
    CommandLine.cpp
    Commands.cpp
    Compile.cpp
    Description.cpp
    Devices.cpp
    Extract.cpp
    Files.cpp
    Header.cpp
    HostCode.cpp
    InputChecks.cpp
    Inspect.cpp
    Link.cpp
    LoadedFiles.cpp
    Message.cpp
    ParseJSON.cpp
    Program.cpp
    Serve.cpp
    Source.cpp
  LINK GantryPipelines gantry_runtime ${CMAKE_DL_LIBS}
  COMPONENTS BinaryFormat Object Passes TransformUtils
  MLIR MLIRParser MLIRTargetLLVMIRExport)
target_compile_definitions(GantryDriver PRIVATE
  GANTRY_LLVM_LIBRARY_DIR="${LLVM_LIBRARY_DIR}"
  GANTRY_VERSION="${PROJECT_VERSION}")
