//===- TensorDescriptor.cpp - Expands tensor copies into spans ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ISA/LdsCopy.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Support/MathExtras.h"

using namespace gantry::sim;
using namespace llvm;

/// Bits [high:low] of a register group.
static uint64_t getBits(const uint32_t *group, unsigned high, unsigned low) {
  uint64_t value = 0;
  for (unsigned bit = low; bit <= high; ++bit)
    value |= uint64_t{group[bit / 32] >> bit % 32 & 1} << (bit - low);
  return value;
}

namespace {

constexpr unsigned maxRank = 5;

/// A descriptor's fields. Extents, strides and steps count elements.
struct Tile {
  explicit Tile(const TensorCopy &request);

  uint64_t countBytes() const;
  void appendSpans(std::vector<Span> &spans) const;

  bool toLds;
  uint64_t global, lds, elementBytes;
  uint64_t padInterval = 0, padBytes = 0;
  /// An unused dimension has extents of 1.
  uint64_t tensorExtents[maxRank] = {0, 1, 1, 1, 1};
  uint64_t tileExtents[maxRank] = {0, 1, 1, 1, 1};
  uint64_t strides[maxRank] = {1};
  uint64_t numRepetitions = 1, ldsStep = 0, globalStep = 0;
  /// When gathering, the tensor's row for each of the tile's.
  std::vector<uint64_t> rows;

private:
  /// Adds bytes at offset `dense` of the tile, which padding may break up.
  void append(std::vector<Span> &spans, uint64_t address, uint64_t dense,
              uint64_t size, bool isZeros) const;
};

} // namespace

Tile::Tile(const TensorCopy &request)
    : toLds(request.toLds), global(getBits(request.group0, 120, 64)),
      lds(request.group0[1]),
      elementBytes(1 << getBits(request.group1, 17, 16)) {
  const uint32_t *group1 = request.group1, *group2 = request.group2,
                 *group3 = request.group3;
  if (toLds && getBits(group1, 20, 20)) {
    padInterval = 8 << getBits(group1, 24, 22);
    padBytes = 4 * (getBits(group1, 31, 25) + 1);
  }
  auto setDimension = [&](unsigned dimension, uint64_t tensorExtent,
                          uint64_t tileExtent, uint64_t stride) {
    if (tileExtent == 0)
      return;
    tensorExtents[dimension] = tensorExtent;
    tileExtents[dimension] = tileExtent;
    strides[dimension] = stride;
  };
  setDimension(0, getBits(group1, 79, 48), getBits(group1, 127, 112), 1);
  setDimension(1, getBits(group1, 111, 80), getBits(group1, 143, 128),
               getBits(group1, 207, 160));

  if (getBits(request.group0, 31, 31)) {
    unsigned width = getBits(request.group0, 30, 30) ? 32 : 16;
    for (const uint32_t *group : {group2, group3})
      for (unsigned low = 0; low < 128; low += width)
        rows.push_back(getBits(group, low + width - 1, low));
    tileExtents[1] = getBits(group1, 143, 128);
    return;
  }
  setDimension(2, group2[0], getBits(group1, 159, 144),
               getBits(group1, 255, 208));
  if (getBits(group1, 19, 19)) {
    ldsStep = group2[1];
    globalStep = getBits(group2, 111, 64);
    numRepetitions = getBits(group2, 127, 112) + 1;
    return;
  }
  setDimension(3, group2[1], getBits(group2, 127, 112),
               getBits(group2, 111, 64));
  setDimension(4, getBits(group3, 79, 48), getBits(group3, 95, 80),
               getBits(group3, 47, 0));
}

uint64_t Tile::countBytes() const {
  uint64_t numBytes = elementBytes;
  for (uint64_t extent : tileExtents)
    numBytes = SaturatingMultiply(numBytes, extent);
  return numBytes;
}

void Tile::append(std::vector<Span> &spans, uint64_t address, uint64_t dense,
                  uint64_t size, bool isZeros) const {
  while (size) {
    uint64_t length = size, offset = dense;
    if (padInterval) {
      length = std::min(size, padInterval - dense % padInterval);
      offset += dense / padInterval * padBytes;
    }
    spans.push_back(
        {address, lds + offset, static_cast<uint32_t>(length), isZeros});
    address += length;
    dense += length;
    size -= length;
  }
}

void Tile::appendSpans(std::vector<Span> &spans) const {
  uint64_t rowBytes = tileExtents[0] * elementBytes, tileBytes = countBytes();
  for (uint64_t repetition = 0; repetition < numRepetitions; ++repetition) {
    for (uint64_t row = 0; row * rowBytes < tileBytes; ++row) {
      uint64_t element = repetition * globalStep, rest = row;
      uint64_t validBytes =
          std::min(tileExtents[0], tensorExtents[0]) * elementBytes;
      for (unsigned dimension = 1; dimension < maxRank; ++dimension) {
        uint64_t coordinate = rest % tileExtents[dimension];
        rest /= tileExtents[dimension];
        if (dimension == 1 && !rows.empty())
          coordinate = rows[coordinate];
        element += coordinate * strides[dimension];
        if (coordinate >= tensorExtents[dimension])
          validBytes = 0;
      }
      uint64_t dense = repetition * ldsStep * elementBytes + row * rowBytes;
      append(spans, global + element * elementBytes, dense, validBytes, false);
      if (toLds)
        append(spans, 0, dense + validBytes, rowBytes - validBytes, true);
    }
  }
}

Expected<LdsCopy> gantry::sim::decodeTensorCopy(const TensorCopy &request,
                                                uint64_t ldsBytes) {
  LdsCopy copy = {Counter::Tensor, request.toLds, request.scope};
  uint64_t count = getBits(request.group0, 1, 0);
  if (count == 0)
    return copy;
  if (count != 1 || getBits(request.group0, 29, 2) != 0)
    return createStringError("reserved bits of its first dword are set");
  if (getBits(request.group0, 127, 126) != 2)
    return createStringError("its type field is not 2");

  Tile tile(request);
  if (tile.countBytes() > ldsBytes)
    return createStringError("its tile of " + Twine(tile.countBytes()) +
                             " bytes exceeds the block's " + Twine(ldsBytes) +
                             " bytes of LDS");
  if (tile.padInterval && tile.tileExtents[0] * tile.elementBytes % 4)
    return createStringError("a padded row is not a multiple of 4 bytes");
  if (!tile.rows.empty() && tile.tileExtents[1] > tile.rows.size())
    return createStringError("it gathers more rows than it has indices");
  if (tile.numRepetitions > 256)
    return createStringError("it repeats more than 256 times");

  tile.appendSpans(copy.spans);
  if (request.toLds)
    copy.multicastMask = getBits(request.group1, 15, 0);
  if (getBits(request.group1, 18, 18))
    copy.barrier = getBits(request.group1, 47, 32) * 8;
  return copy;
}
