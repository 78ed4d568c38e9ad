//===- Image.cpp - Finds the extent of an image that has no length --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Loader/CodeObject.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/MathExtras.h"

#include <cerrno>
#include <cstring>
#include <sys/syscall.h>
#include <unistd.h>

using namespace gantry::sim;
using namespace llvm;
using namespace llvm::ELF;

/// Being mapped is not enough: guard pages and an allocator's reserve are too.
/// Linux reads this call's signal set ahead of refusing its bad first argument.
static bool isReadable(uintptr_t address) {
  return syscall(SYS_rt_sigprocmask, -1, address, nullptr, sizeof(uint64_t)) ==
             0 ||
         errno != EFAULT;
}

namespace {

/// Reads from an image whose offsets may be wild, and notes how far it reaches.
class Probe {
public:
  explicit Probe(const uint8_t *start) : start(start) {}

  /// Extends the image over a range, unless the process cannot read that.
  bool cover(uint64_t offset, uint64_t size) {
    constexpr uint64_t limit = uint64_t{1} << 31;
    if (offset > limit || size > limit)
      return false;
    uint64_t end = offset + size;
    if (end <= extent)
      return true;
    uintptr_t begin = reinterpret_cast<uintptr_t>(start);
    uint64_t pageSize = sysconf(_SC_PAGESIZE);
    for (uintptr_t page = alignDown(begin + extent, pageSize);
         page < begin + end; page += pageSize)
      if (!isReadable(page))
        return false;
    extent = end;
    return true;
  }

  template <typename T>
  bool read(uint64_t offset, T &value) {
    if (!cover(offset, sizeof(T)))
      return false;
    std::memcpy(&value, start + offset, sizeof(T));
    return true;
  }

  ArrayRef<uint8_t> getBytes() const { return {start, extent}; }

private:
  const uint8_t *start;
  uint64_t extent = 0;
};

} // namespace

static bool coverElf(Probe &probe) {
  Elf64_Ehdr header;
  if (!probe.read(0, header))
    return false;
  for (unsigned i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment;
    if (!probe.read(header.e_phoff + i * sizeof(segment), segment) ||
        !probe.cover(segment.p_offset, segment.p_filesz))
      return false;
  }
  for (unsigned i = 0; i < header.e_shnum; ++i) {
    Elf64_Shdr section;
    if (!probe.read(header.e_shoff + i * sizeof(section), section) ||
        (section.sh_type != SHT_NOBITS &&
         !probe.cover(section.sh_offset, section.sh_size)))
      return false;
  }
  return true;
}

static bool coverBundle(Probe &probe, uint64_t position,
                        std::vector<ArrayRef<uint8_t>> &files) {
  uint64_t numEntries;
  if (!probe.read(position, numEntries))
    return false;
  for (position += sizeof(numEntries); numEntries; --numEntries) {
    struct {
      uint64_t offset, size, idSize;
    } entry;
    if (!probe.read(position, entry))
      return false;
    position += sizeof(entry);
    if (!probe.cover(position, entry.idSize) ||
        !probe.cover(entry.offset, entry.size))
      return false;
    const char *id =
        reinterpret_cast<const char *>(probe.getBytes().data()) + position;
    if (StringRef(id, entry.idSize).contains("amdgcn"))
      files.push_back(probe.getBytes().slice(entry.offset, entry.size));
    position += entry.idSize;
  }
  return true;
}

Expected<std::vector<ArrayRef<uint8_t>>>
gantry::sim::findCodeObjects(const void *image) {
  auto startsWith = [&](StringRef magic) {
    return std::strncmp(static_cast<const char *>(image), magic.data(),
                        magic.size()) == 0;
  };
  constexpr StringLiteral bundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
  Probe probe(static_cast<const uint8_t *>(image));
  std::vector<ArrayRef<uint8_t>> files;
  if (startsWith(bundleMagic)) {
    if (coverBundle(probe, bundleMagic.size(), files))
      return files;
  } else if (!startsWith(ElfMagic)) {
    return createStringError(
        "neither an ELF file nor an uncompressed offload bundle");
  } else if (coverElf(probe)) {
    files.push_back(probe.getBytes());
    return files;
  }
  return createStringError("its headers point outside the image");
}
