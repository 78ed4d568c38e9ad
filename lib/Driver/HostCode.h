//===- HostCode.h - Machine code for the host -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GANTRY_LIB_DRIVER_HOSTCODE_H
#define GANTRY_LIB_DRIVER_HOSTCODE_H

#include "gantry/Driver/Request.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace gantry {

/// For the architecture of this process, with no optional features.
std::unique_ptr<llvm::TargetMachine> createHostMachine();

/// Compiles the output of host lowering to an object, with the entry points
/// that the requested kind of output needs.
llvm::Expected<Artifact> emitHostObject(llvm::Module &module,
                                        llvm::TargetMachine &machine,
                                        const CompileRequest &request);

} // namespace gantry

#endif // GANTRY_LIB_DRIVER_HOSTCODE_H
