//===- Errors.cpp - Error scopes and the error handler --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "API/Edge.h"
#include "Core/Memory.h"
#include "Core/Stream.h"

#include <algorithm>
#include <cstdlib>
#include <map>

using namespace gantry;

namespace {
struct Scope {
  void *stream;
  /// Resources with this serial number or a later one were made in it.
  uint64_t firstSerial;
  Status failure;
};

struct ThreadState {
  std::vector<Scope> scopes;
  uint64_t nextSerial = 0;
  /// Whether `Tracked` may hold anything of this thread's.
  bool hasTracked = false;
  Error latest = {GANTRY_SUCCESS, "", std::nullopt};
  GantryKernelFailure details = {};
};

/// What open scopes have made. Any thread may give it back.
struct Tracked {
  struct Entry {
    ThreadState *thread;
    uint64_t serial;
  };
  std::mutex mutex;
  std::multimap<std::pair<Resource, void *>, Entry> entries;
};
} // namespace

static std::atomic<GantryErrorHandler> errorHandler{nullptr};

static Scope *getScope() {
  auto &scopes = getPerThread<ThreadState>().scopes;
  return scopes.empty() ? nullptr : &scopes.back();
}

GantryStatus gantry::toStatus(Status status) {
  if (!status.failed())
    return GANTRY_SUCCESS;
  Error &latest = getPerThread<ThreadState>().latest;
  latest = std::move(status.getError());
  return latest.code;
}

void gantry::raiseFailure(Status status) {
  if (Scope *scope = getScope()) {
    if (!scope->failure.failed()) {
      scope->failure = Error(status.getError());
      toStatus(std::move(status));
    }
    return;
  }
  GantryStatus code = toStatus(std::move(status));
  if (GantryErrorHandler handler = errorHandler)
    return handler(code, gantryErrorMessage());
  printMessage("error", gantryErrorMessage());
  // Exit handlers may be running already, or belong to the parent.
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

void *gantry::resolveStream(void *stream) {
  Scope *scope = stream ? nullptr : getScope();
  return scope ? scope->stream : stream;
}

Status gantry::checkNotNull(const void *pointer, const char *name) {
  return pointer ? Status()
                 : fail(GANTRY_ERROR_INVALID_ARGUMENT, "'%s' is null", name);
}

void gantry::trackResource(Resource kind, void *handle) {
  auto &thread = getPerThread<ThreadState>();
  if (thread.scopes.empty())
    return;
  auto &tracked = getGlobal<Tracked>();
  std::lock_guard lock(tracked.mutex);
  tracked.entries.insert({{kind, handle}, {&thread, thread.nextSerial++}});
  thread.hasTracked = true;
}

static Status giveBack(Context &context, Resource kind, void *handle) {
  switch (kind) {
  case Resource::Memory:
    return context.driver.deallocate(handle);
  case Resource::Stream:
    return Stream::destroy(context, handle);
  case Resource::Event:
    return Stream::destroyEvent(context, handle);
  case Resource::Registration:
    return unregisterHostMemory(context, handle);
  }
  return {};
}

Status gantry::releaseResource(Context &context, Resource kind, void *handle) {
  // A finalizer may release things while a framework captures a stream.
  return outsideCapture(context.driver, [&] {
    // A failed release is not tried again: the handle may be another's by then.
    auto &[mutex, entries] = getGlobal<Tracked>();
    std::unique_lock lock(mutex);
    if (auto known = entries.find({kind, handle}); known != entries.end())
      entries.erase(known);
    lock.unlock();
    return giveBack(context, kind, handle);
  });
}

/// Stops tracking what `thread` has made since `firstSerial`, and returns it.
static std::vector<std::pair<Resource, void *>> untrack(ThreadState &thread,
                                                        uint64_t firstSerial) {
  std::vector<std::pair<Resource, void *>> resources;
  auto &[mutex, entries] = getGlobal<Tracked>();
  std::lock_guard lock(mutex);
  for (auto i = entries.begin(); i != entries.end();) {
    bool isTaken =
        i->second.thread == &thread && i->second.serial >= firstSerial;
    if (isTaken)
      resources.push_back(i->first);
    i = isTaken ? entries.erase(i) : std::next(i);
  }
  return resources;
}

void gantryScopeBegin(void *stream) {
  auto &thread = getPerThread<ThreadState>();
  thread.scopes.push_back({resolveStream(stream), thread.nextSerial, {}});
}

int32_t gantryScopeFailed(void) {
  Scope *scope = getScope();
  return scope && scope->failure.failed();
}

GantryStatus gantryScopeEnd(void) {
  auto &thread = getPerThread<ThreadState>();
  if (thread.scopes.empty())
    return toStatus(
        fail(GANTRY_ERROR_INVALID_ARGUMENT, "no error scope is open"));
  Scope scope = std::move(thread.scopes.back());
  thread.scopes.pop_back();

  // What a successful scope made stays with the scope around it.
  bool failed = scope.failure.failed();
  if (thread.hasTracked && (failed || thread.scopes.empty())) {
    auto resources = untrack(thread, scope.firstSerial);
    thread.hasTracked = !thread.scopes.empty();
    if (failed && !resources.empty() && getPhase() == Phase::Running)
      runBody([&](Context &context) {
        // Launches of the scope may still be using them.
        Stream::waitForContext(context).ignore();
        return outsideCapture(context.driver, [&] {
          for (auto [kind, handle] : resources)
            giveBack(context, kind, handle).ignore();
          return Status();
        });
      }).ignore();
  }
  return toStatus(std::move(scope.failure));
}

void gantryRaise(GantryStatus status, const char *message) {
  if (status == GANTRY_SUCCESS)
    return;
  Error error = message ? Error{status, message, std::nullopt}
                        : getPerThread<ThreadState>().latest;
  error.code = status;
  raiseFailure(std::move(error));
}

GantryErrorHandler gantrySetErrorHandler(GantryErrorHandler handler) {
  return errorHandler.exchange(handler);
}

const char *gantryErrorMessage(void) {
  return getPerThread<ThreadState>().latest.message.c_str();
}

const GantryKernelFailure *gantryKernelFailure(void) {
  auto &thread = getPerThread<ThreadState>();
  if (!thread.latest.assertion)
    return nullptr;
  const Assertion &assertion = *thread.latest.assertion;
  thread.details = {assertion.module.c_str(),
                    assertion.kernel.c_str(),
                    assertion.text.c_str(),
                    assertion.location.c_str(),
                    assertion.launch,
                    {},
                    {}};
  std::copy_n(assertion.where.block, 3, thread.details.block);
  std::copy_n(assertion.where.thread, 3, thread.details.thread);
  return &thread.details;
}
