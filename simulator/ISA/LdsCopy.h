//===- LdsCopy.h - Asynchronous copies to and from LDS ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GANTRY_SIMULATOR_ISA_LDSCOPY_H
#define GANTRY_SIMULATOR_ISA_LDSCOPY_H

#include "ISA/Machine.h"

#include "llvm/Support/Error.h"

#include <optional>
#include <vector>

namespace gantry::sim {

/// Bytes that are contiguous in both memories.
struct Span {
  uint64_t global;
  uint64_t lds;
  uint32_t size;
  /// Out of the tensor's bounds, so a load writes zeros.
  bool isZeros = false;
  int lane = -1;
  /// Where `global` is, once it has been checked.
  uint8_t *host = nullptr;
};

struct LdsCopy {
  Counter counter;
  bool toLds;
  Scope scope = Scope::Unit;
  uint32_t multicastMask = 0;
  std::vector<Span> spans;
  /// The LDS barrier object at which it arrives when it has landed.
  std::optional<uint32_t> barrier;
  /// Its instruction, and a number that is unique in the launch.
  uint64_t pc = 0;
  uint32_t serial = 0;
};

/// Expands a Tensor Data Mover descriptor, or says what is wrong with it.
llvm::Expected<LdsCopy> decodeTensorCopy(const TensorCopy &request,
                                         uint64_t ldsBytes);

} // namespace gantry::sim

#endif // GANTRY_SIMULATOR_ISA_LDSCOPY_H
