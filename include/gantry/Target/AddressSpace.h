//===- AddressSpace.h - LLVM's address spaces on a GPU --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GANTRY_TARGET_ADDRESSSPACE_H
#define GANTRY_TARGET_ADDRESSSPACE_H

namespace gantry {

/// The address spaces on which both vendors agree.
enum AddressSpace : unsigned {
  kGenericSpace = 0,
  kGlobalSpace = 1,
  kSharedSpace = 3,
  kConstantSpace = 4,
  kPrivateSpace = 5
};

} // namespace gantry

#endif // GANTRY_TARGET_ADDRESSSPACE_H
