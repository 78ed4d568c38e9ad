//===- NVPTXBackend.cpp - Makes PTX ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Backend.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace gantry;

static void makeNameValid(GlobalValue &symbol) {
  std::string name = symbol.getName().str();
  for (char &c : name)
    if (!isAlnum(c) && c != '_')
      c = '$';
  if (name.empty() || isDigit(name[0]) ||
      (name.size() == 1 && !isAlpha(name[0])))
    name.insert(0, "_$");
  symbol.setName(name);
}

namespace {
class NVPTXBackend : public Backend {
public:
  NVPTXBackend(const Chip &chip, const CodeGenOptions &options)
      : Backend(chip, options) {
    triple = "nvptx64-nvidia-cuda";
    // PTX 8.1 allows 32 KiB of parameters. The other chips came after it, and
    // get the first version that has them.
    StringRef name = chip.name;
    if (!name.starts_with("sm_1") && name != "sm_88")
      features = "+ptx81";
  }

private:
  void annotateKernel(Function &function, const KernelJob &job) const override {
    function.setCallingConv(CallingConv::PTX_Kernel);
    makeNameValid(function);

    // The driver allocates registers. Where the block size is open it may take
    // as many as the needed threads can have, and then reports what fits.
    constexpr uint32_t kRegistersPerBlock = 64 * 1024, kMostRegisters = 255;
    if (!job.hasOpenBlockSize || job.minBlocks) {
      if (!function.hasFnAttribute("nvvm.reqntid"))
        function.addFnAttr("nvvm.maxntid", utostr(job.result.maxThreads));
    } else if (job.neededThreads) {
      uint32_t threads = alignTo(job.neededThreads, 4 * chip.waveSize);
      uint32_t registers = alignDown(kRegistersPerBlock / threads, 8);
      if (registers < kMostRegisters)
        function.addFnAttr("nvvm.maxnreg", utostr(registers));
    }
    if (job.minBlocks)
      function.addFnAttr("nvvm.minctasm", utostr(job.minBlocks));

    auto [x, y, z] = job.clusterSize;
    if (x != 0)
      function.addFnAttr("nvvm.cluster_dim",
                         utostr(x) + "," + utostr(y) + "," + utostr(z));
  }

  void finishModule(Module &module) const override {
    module.setModuleFlag(Module::Override, "nvvm-reflect-ftz",
                         options.denormals == gantry::DenormalMode::Flush);
    module.setModuleFlag(Module::Override, "nvvm-reflect-prec-sqrt",
                         !options.fastMath);
    for (GlobalVariable &variable : module.globals())
      if (!variable.isDeclaration() && !variable.getName().starts_with("llvm."))
        makeNameValid(variable);
  }

  Error readResources(StringRef, MutableArrayRef<KernelJob>) const override {
    return Error::success();
  }

  Expected<std::string> link(std::string code) const override { return code; }
};
} // namespace

std::unique_ptr<Backend>
gantry::createNVPTXBackend(const gantry::Target &target,
                           const CodeGenOptions &options) {
  return std::make_unique<NVPTXBackend>(*target.chip, options);
}
