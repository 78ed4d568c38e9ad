//===- Log.h - What kernels print, and how they fail ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GANTRY_CORE_LOG_H
#define GANTRY_CORE_LOG_H

#include "Core/Kernel.h"

namespace gantry {

class Capture;

/// A failed launch that no wait has reported yet.
struct Failure {
  /// The launch's place among those of its stream.
  uint64_t position;
  /// Whether a synchronous launch is about to report it itself.
  bool isReserved;
  Error error;
};

/// The first of `failures` as a result, with a further line for each other.
Status reportFailures(std::vector<Failure> &failures);

/// A GantryLog on the device, and what the host knows of the launches that may
/// write to it. The owner does the locking.
class Log {
public:
  struct Launch {
    const Function *function;
    /// Counts the kernel's launches.
    uint64_t number;
    bool isSynchronous;
    /// In place of the above: a run of a graph, which has a log of its own.
    std::shared_ptr<Capture> graph;
  };

  explicit Log(Context &context) : context(context) {}

  /// Allocates the device's side if need be.
  Status prepare();
  GantryLog *getAddress() const {
    return static_cast<GantryLog *>(memory.get());
  }
  Status release();

  /// Forgets all launches, which have been collected. The next is `position`.
  void restart(uint64_t position);
  void add(Launch launch) { launches.push_back(std::move(launch)); }
  uint64_t getNext() const { return first + launches.size(); }

  /// Whether further launches should go to another log.
  bool isFull() const;
  bool isWritten() const;

  /// Prints the output of the launches up to `last`, which have ended, and adds
  /// their failures to `failures`. Later launches may still be running.
  Status collect(uint64_t last, std::vector<Failure> &failures);

  /// Lets the same launches be collected again, as those of a graph are.
  void rewind() { numCollected = 0; }

private:
  Status read(size_t numEnded, std::vector<Failure> &failures);
  void readFailures(const GantryLog &header, size_t numEnded,
                    std::vector<Failure> &failures) const;
  void print(const std::vector<char> &entries, size_t numEnded);
  Status clear(size_t printBytes);
  /// The site of an entry, or null if the entry is not to be collected now.
  const GantrySite *findSite(uint64_t position, uint32_t site,
                             size_t numEnded) const;

  Context &context;
  Owned memory, written;
  /// Whether the device's side is known to be in order.
  bool isReady = false;
  /// Whether it was read while in use, and so could not be cleared.
  bool isPartlyRead = false;
  uint64_t first = 1;
  std::vector<Launch> launches;
  size_t numCollected = 0;
  size_t numPrintedBytes = 0;
};

} // namespace gantry

#endif // GANTRY_CORE_LOG_H
