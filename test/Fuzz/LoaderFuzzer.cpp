//===- LoaderFuzzer.cpp - Fuzzes the simulator's loader -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Loader/CodeObject.h"
#include "Support.h"

#include <algorithm>
#include <sys/mman.h>

using namespace gantry;

/// HIP is given an image with no length, so the simulator must stop where the
/// memory does. Here that is at the end of a room, ahead of a guard.
static void findExtent(const uint8_t *data, size_t size) {
  constexpr size_t kRoom = 1 << 20;
  static auto *room = [] {
    auto *start =
        static_cast<uint8_t *>(mmap(nullptr, 2 * kRoom, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(start + kRoom, kRoom, PROT_NONE);
    return start;
  }();
  // The last byte stays 0, as after any text.
  size = std::min(size, kRoom - 1);
  uint8_t *image = room + kRoom - 1 - size;
  std::copy_n(data, size, image);
  if (auto files = llvm::expectedToOptional(sim::findCodeObjects(image)))
    for (llvm::ArrayRef<uint8_t> file : *files)
      require(file.begin() >= image && file.end() <= room + kRoom,
              "a code object lies in readable memory");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  findExtent(data, size);
  std::optional<sim::CodeObject> object =
      llvm::expectedToOptional(sim::CodeObject::parse({data, size}));
  // Clearing a large image would take all the time.
  if (!object || object->imageBytes > 1 << 20)
    return 0;
  std::vector<uint8_t> image(object->imageBytes);
  object->load(image.data(), uint64_t{1} << 40);
  for (const sim::Kernel &kernel : object->kernels) {
    require(kernel.entryOffset < image.size(), "a kernel starts in the image");
    object->findSourceLine(kernel.entryOffset);
  }
  return 0;
}
