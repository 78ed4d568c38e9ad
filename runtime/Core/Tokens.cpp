//===- Tokens.cpp - The streams behind async tokens -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/OwnStreams.h"
#include "Core/Stream.h"

using namespace gantry;

namespace {
/// What one thread uses in one context. It passes to another thread when that
/// one ends, since its tokens may still be in use.
struct Pool {
  explicit Pool(Context &context) : context(context) {}
  Context &context;
  std::atomic<bool> isTaken{true};
  /// As many as HIP has hardware queues by default.
  std::array<Owned, 4> streams;
  size_t next = 0;
  Owned joinEvent;
};

struct ThreadPools : std::vector<Pool *> {
  ~ThreadPools() {
    for (Pool *pool : *this)
      pool->isTaken = false;
  }
};
} // namespace

static Pool &getPool(Context &context) {
  auto &own = getPerThread<ThreadPools>();
  for (Pool *pool : own)
    if (&pool->context == &context)
      return *pool;
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  auto &all = getGlobal<AppendList<Pool>>();
  Pool *spare = all.find([&](Pool &pool) {
    return &pool.context == &context && !pool.isTaken.exchange(true);
  });
  return *own.emplace_back(spare ? spare
                                 : all.add(std::make_unique<Pool>(context)));
}

Status gantry::getTokenStream(Context &context, void *&stream) {
  Pool &pool = getPool(context);
  Owned &next = pool.streams[pool.next++ % pool.streams.size()];
  GANTRY_TRY(next.ensure(context.driver.destroyStream, [&](void **made) {
    return createOwnStream(context, made);
  }));
  stream = next.get();
  return {};
}

Status gantry::joinStreams(Context &context, void *stream, void *other) {
  if (stream == other)
    return {};
  // The event must be of `other`'s device, which may no longer be current.
  Pool *owner = &getPool(context);
  for (Pool *pool : getPerThread<ThreadPools>())
    for (const Owned &token : pool->streams)
      if (other && token.get() == other)
        owner = pool;
  Owned &event = owner->joinEvent;
  if (!event.get())
    GANTRY_TRY(owner->context.enter(
        [&] { return context.driver.ensureEvent(event); }));
  GANTRY_TRY(Stream::recordEvent(context, event.get(), other));
  return Stream::waitEvent(context, stream, event.get());
}
