//===- PropertyTest.cpp - Random launches against the stated rules --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include <algorithm>
#include <map>
#include <random>

namespace gantry::test {

namespace {
/// Draws launches that are mostly small, with now and then a size at an edge.
class Generator {
public:
  Config makeConfig() {
    Config config;
    bool hasClusters = below(2);
    for (int axis = 0; axis < 3; ++axis) {
      config.cluster[axis] = hasClusters ? pick({1, 1, 2, 3}) : 0;
      config.grid[axis] = pick({1, 2, 6});
      config.block[axis] = axis ? pick({1, 1, 2, 5}) : pick({1, 7, 32, 100});
    }
    return config.shared(pick({0, 0, 64, 4096}), pick({0, 0, 4, 1024}));
  }

  /// A launch that differs from `config` in at most one field. The runtime
  /// remembers plans, and must not take one for the other.
  Config vary(Config config) {
    Config other = makeConfig();
    int64_t axis = below(3);
    int64_t *fields[] = {config.grid + axis, config.block + axis,
                         config.cluster + axis, &config.sharedBytes,
                         &config.sharedBytesPerThread};
    int64_t values[] = {other.grid[axis], other.block[axis],
                        other.cluster[axis], other.sharedBytes,
                        other.sharedBytesPerThread};
    if (int64_t field = below(6); field < 5)
      *fields[field] = values[field];
    return config;
  }

  int64_t below(int64_t count) {
    return static_cast<int64_t>(random() % count);
  }

private:
  int64_t pick(const std::vector<int64_t> &usual) {
    // Most of these would be valid if they were cut to 32 bits.
    const int64_t edges[] = {
        0,         -1,       1025, (1LL << 32) + 2, 1LL << 32, 1 - (1LL << 32),
        INT64_MAX, INT64_MIN};
    return below(30) ? usual[below(int64_t(usual.size()))]
                     : edges[below(std::size(edges))];
  }

  std::mt19937 random{1};
};

enum class Outcome { Refused, Empty, Runs };
} // namespace

static double getProduct(const int64_t *size) {
  return double(size[0]) * double(size[1]) * double(size[2]);
}

/// The rules of docs/runtime-launches.md, in floating point so that nothing
/// overflows.
static Outcome predict(const Config &config, double maxSharedBytes) {
  auto isAtLeast = [](const int64_t *size, int64_t least) {
    return *std::min_element(size, size + 3) >= least;
  };
  bool hasClusters = std::count(config.cluster, config.cluster + 3, 0) != 3;
  if (!isAtLeast(config.grid, 0) || !isAtLeast(config.block, 1) ||
      (hasClusters && !isAtLeast(config.cluster, 1)) ||
      config.sharedBytes < 0 || config.sharedBytesPerThread < 0)
    return Outcome::Refused;
  if (getProduct(config.grid) == 0)
    return Outcome::Empty;

  double threads = getProduct(config.block);
  double bytes = double(config.sharedBytes) +
                 double(config.sharedBytesPerThread) * threads;
  if (threads > 1024 || bytes > maxSharedBytes ||
      getProduct(config.cluster) > 16)
    return Outcome::Refused;
  for (int axis = 0; axis < 3; ++axis)
    if (double(config.grid[axis]) * double(config.block[axis]) > UINT32_MAX ||
        (hasClusters && config.grid[axis] % config.cluster[axis]))
      return Outcome::Refused;
  return Outcome::Runs;
}

TEST_P(Conformance, RandomLaunchesRunAsAskedOrNotAtAll) {
  Kernel &kernel = program.shape;
  kernel.flags = GANTRY_KERNEL_NON_PORTABLE_CLUSTER;
  Generator generator;
  Config config;
  Buffer out(4);
  int64_t maxSharedBytes = getDevice().maxSharedBytes;
  std::map<Outcome, int> counts;
  for (int round = 0; round < (isFullRun() ? 10000 : 600); ++round) {
    SCOPED_TRACE(round);
    config = round % 4 ? generator.vary(config) : generator.makeConfig();
    if (generator.below(10) == 0) {
      maxSharedBytes = generator.below(2) ? getDevice().maxSharedBytes : 2048;
      ASSERT_OK(gantryKernelSetAttribute(
          &kernel, GANTRY_CURRENT_DEVICE,
          GANTRY_ATTRIBUTE_MAX_DYNAMIC_SHARED_BYTES, maxSharedBytes));
    }
    Outcome outcome = predict(config, double(maxSharedBytes));
    if (outcome == Outcome::Runs &&
        getProduct(config.grid) * getProduct(config.block) > 1e4)
      continue;
    ++counts[outcome];

    mgpuMemset32(out.data, 0, out.size, nullptr);
    GantryStatus status = kernel(config, out.data);
    if (outcome == Outcome::Refused) {
      // The vendor's own refusal would be GANTRY_ERROR_DRIVER.
      ASSERT_TRUE(status == GANTRY_ERROR_INVALID_ARGUMENT ||
                  status == GANTRY_ERROR_LIMIT)
          << status;
    } else {
      ASSERT_OK(status);
    }
    Words expected(4);
    if (outcome == Outcome::Runs) {
      std::copy_n(config.grid, 3, expected.begin());
      expected[3] = static_cast<uint32_t>(config.block[0]);
    }
    ASSERT_EQ(out.read(), expected);
  }
  EXPECT_GT(counts[Outcome::Runs], 100);
  EXPECT_GT(counts[Outcome::Refused], 100);
  EXPECT_GT(counts[Outcome::Empty], 0);
}

/// Unlike the test above, this reaches launches that are too large to run.
TEST(Limits, HipTakesEveryValidLaunch) {
  useSimulator();
  Program program;
  void *stream = mgpuStreamCreate();
  std::mt19937 random(1);
  const int64_t odd[] = {0,
                         -1,
                         3,
                         16,
                         17,
                         1025,
                         65535,
                         65537,
                         1 << 24,
                         INT32_MAX,
                         (1LL << 32) + 1,
                         INT64_MAX,
                         INT64_MIN};
  auto pick = [&] {
    return random() % 8 ? 1 + int64_t(random() % 2)
                        : odd[random() % std::size(odd)];
  };
  int numAccepted = 0, numTrials = isFullRun() ? 200000 : 4000;
  for (int i = 0; i < numTrials; ++i) {
    Config config = Config({pick(), pick(), pick()}, pick())
                        .shared(pick(), pick())
                        .on(stream);
    config.block[1] = pick();
    if (random() % 2)
      config.clusters({pick(), pick(), 1});
    config.flags = random() % 32 & random() % 32 & ~GANTRY_LAUNCH_SYNCHRONOUS;
    // A capture has HIP check the launch without the time that running it
    // takes.
    GantryGraph *graph = nullptr;
    ASSERT_OK(gantryCaptureBegin(stream));
    GantryStatus status = program.exchange(config, nullptr, nullptr, 0);
    ASSERT_LE(status, GANTRY_ERROR_LIMIT) << gantryErrorMessage();
    ASSERT_OK(gantryCaptureEnd(stream, &graph));
    ASSERT_OK(gantryGraphDestroy(graph));
    if (config.flags || std::count(config.grid, config.grid + 3, 0))
      continue;

    using Wide = long double;
    Wide threads = Wide(config.block[0]) * config.block[1];
    bool hasCluster = config.cluster[2];
    bool isValid = threads <= 1024 && config.sharedBytes >= 0 &&
                   config.sharedBytesPerThread >= 0 &&
                   config.sharedBytes + threads * config.sharedBytesPerThread <=
                       320 << 10 &&
                   Wide(config.cluster[0]) * config.cluster[1] <= 16;
    for (int axis = 0; axis < 3; ++axis)
      isValid =
          isValid && config.grid[axis] > 0 && config.block[axis] > 0 &&
          config.grid[axis] <= (axis ? 65536 : INT32_MAX) &&
          Wide(config.grid[axis]) * config.block[axis] <= UINT32_MAX &&
          (!hasCluster || (config.cluster[axis] > 0 &&
                           config.grid[axis] % config.cluster[axis] == 0));
    ASSERT_EQ(status == GANTRY_SUCCESS, isValid)
        << i << ": " << gantryErrorMessage();
    numAccepted += isValid;
  }
  EXPECT_GT(numAccepted, numTrials / 20);
}

} // namespace gantry::test
