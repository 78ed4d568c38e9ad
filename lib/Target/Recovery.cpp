//===- Recovery.cpp - Survives LLVM's fatal errors ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// LLVM has no way to ask whether a chip has an intrinsic; instruction selection
// just ends the process. The handlers that prevent this belong to the whole
// process, so they are installed only while some thread generates code.
//
//===----------------------------------------------------------------------===//

#include "gantry/Target/Toolchain.h"

#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/raw_ostream.h"

#include <mutex>

using namespace llvm;

static thread_local std::string *fatalReason = nullptr;

static void handleFatalError(void *, const char *reason, bool) {
  CrashRecoveryContext *recovery = CrashRecoveryContext::GetCurrent();
  if (!fatalReason || !recovery) {
    errs() << "LLVM ERROR: " << reason << "\n";
    return;
  }
  *fatalReason = reason;
  recovery->HandleExit(1);
}

static void countUsers(int change) {
  static std::mutex mutex;
  static int users = 0;
  std::lock_guard lock(mutex);
  if (users == 0) {
    CrashRecoveryContext::Enable();
    remove_fatal_error_handler();
    install_fatal_error_handler(handleFatalError);
  }
  users += change;
  if (users == 0) {
    remove_fatal_error_handler();
    CrashRecoveryContext::Disable();
  }
}

std::optional<std::string> gantry::runRecoverably(function_ref<void()> work) {
  std::string reason = "the code generator crashed";
  countUsers(1);
  fatalReason = &reason;
  bool completed = CrashRecoveryContext().RunSafely(work);
  fatalReason = nullptr;
  countUsers(-1);
  return completed ? std::nullopt : std::optional(reason);
}
