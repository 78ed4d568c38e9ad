//===- Libraries.cpp - Links the bitcode that kernels call ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Backend.h"

#include "gantry/Target/Toolchain.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using namespace gantry;

/// The places of `file` in each installation that one of `variables` names, or
/// else in the `usual` folders. A library is never taken from elsewhere than
/// the user said.
static std::vector<std::string> getPaths(StringRef file,
                                         ArrayRef<StringRef> variables,
                                         ArrayRef<StringRef> subfolders,
                                         ArrayRef<StringRef> usual) {
  std::vector<std::string> paths;
  for (StringRef variable : variables) {
    std::string root = sys::Process::GetEnv(variable).value_or("");
    for (StringRef subfolder : subfolders)
      if (!root.empty())
        paths.push_back((root + "/" + subfolder + "/" + file).str());
  }
  if (paths.empty())
    for (StringRef folder : usual)
      paths.push_back((folder + "/" + file).str());
  return paths;
}

std::vector<DeviceLibrary> gantry::getDeviceLibraries() {
  auto inROCm = [](StringRef prefix, StringRef file) {
    return DeviceLibrary{
        prefix,
        getPaths(file, {"ROCM_PATH"}, {"amdgcn/bitcode", "lib/amdgcn/bitcode"},
                 {"/opt/rocm/amdgcn/bitcode",
                  "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"}),
        "install rocm-device-libs, or set ROCM_PATH to a ROCm installation"};
  };
  return {inROCm("__ocml_", "ocml.bc"),
          inROCm("__ockl_", "ockl.bc"),
          {"__nv_",
           getPaths("libdevice.10.bc", {"CUDA_HOME", "CUDA_ROOT", "CUDA_PATH"},
                    {"nvvm/libdevice"},
                    {"/usr/local/cuda/nvvm/libdevice",
                     "/usr/lib/nvidia-cuda-toolkit/libdevice"}),
           "set CUDA_HOME to a CUDA toolkit"}};
}

/// The first undefined symbol in use that `matches`, or null.
static const GlobalValue *findUndefined(const Module &module,
                                        function_ref<bool(StringRef)> matches) {
  for (const GlobalValue &symbol : module.global_values())
    if (symbol.isDeclaration() && !symbol.use_empty() &&
        matches(symbol.getName()))
      return &symbol;
  return nullptr;
}

Expected<bool> Backend::linkIfNeeded(Module &module, const std::string &path) {
  std::unique_ptr<MemoryBuffer> &file = files[path];
  if (!file) {
    auto opened = MemoryBuffer::getFile(path);
    if (!opened)
      return createStringError("cannot read '" + path +
                               "': " + opened.getError().message());
    file = std::move(*opened);
  }

  // Bitcode is read lazily, so only the functions that are linked cost time.
  LLVMContext &context = module.getContext();
  context.setDiscardValueNames(false);
  SMDiagnostic problem;
  std::unique_ptr<Module> library = getLazyIRModule(
      MemoryBuffer::getMemBuffer(file->getMemBufferRef()), problem, context);
  context.setDiscardValueNames(true);
  if (!library)
    return createStringError("'" + path +
                             "' is not LLVM IR: " + problem.getMessage());

  const Triple &own = library->getTargetTriple();
  bool suits = own.empty() ||
               own.getArch() == module.getTargetTriple().getArch() ||
               (own.isNVPTX() && module.getTargetTriple().isNVPTX());
  auto isDefined = [&](StringRef name) {
    GlobalValue *symbol = library->getNamedValue(name);
    return symbol && !symbol->isDeclaration() && !symbol->hasLocalLinkage() &&
           !symbol->hasAvailableExternallyLinkage();
  };
  if (!suits || !findUndefined(module, isDefined))
    return false;

  // The image's settings win over those that the library was built with.
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  StripDebugInfo(*library);
  for (NamedMDNode &node : make_early_inc_range(library->named_metadata()))
    node.eraseFromParent();
  if (Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded))
    return createStringError("cannot link '" + path + "'");
  return true;
}

Error Backend::linkLibraries(Module &module) {
  std::vector<std::string> paths = options.bitcode;
  std::vector<DeviceLibrary> libraries = getDeviceLibraries();
  // Libraries may call each other, in any order.
  for (bool changed = true; changed;) {
    changed = false;
    for (const std::string &path : paths) {
      Expected<bool> linked = linkIfNeeded(module, path);
      if (!linked)
        return linked.takeError();
      changed |= *linked;
    }

    auto isCalled = [&](const DeviceLibrary &library) {
      return findUndefined(module, [&](StringRef name) {
        return name.starts_with(library.prefix);
      });
    };
    auto library = find_if(libraries, isCalled);
    if (changed || library == libraries.end())
      continue;
    auto path = find_if(library->paths,
                        [](StringRef path) { return sys::fs::exists(path); });
    if (path == library->paths.end()) {
      StringRef name = isCalled(*library)->getName();
      return make_error<SymbolError>(name, "'" + name + "' needs " +
                                               join(library->paths, " or ") +
                                               "; " + library->advice);
    }
    paths.push_back(*path);
    libraries.erase(library);
    changed = true;
  }
  return Error::success();
}
