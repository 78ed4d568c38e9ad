//===- LoaderTest.cpp - Good and malformed code objects -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include <cstring>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

namespace {

class LoaderTest : public testing::Test {
protected:
  std::string load(std::string bytes) {
    // An image has no length, so damaged headers may lead a little beyond it.
    bytes.resize(bytes.size() + (1 << 16));
    void *module;
    return hip.explain(hip("hipModuleLoadData", &module, bytes.data()));
  }
  template <typename T>
  std::string loadWith(size_t offset, T value) {
    std::string bytes = image;
    std::memcpy(&bytes[offset], &value, sizeof(value));
    return load(bytes);
  }

  template <typename T>
  T read(size_t offset) const {
    T value;
    std::memcpy(&value, &image[offset], sizeof(value));
    return value;
  }

  /// Where the header of the first segment of a type is.
  size_t findSegment(uint32_t type) const {
    size_t offset = read<Elf64_Ehdr>(0).e_phoff;
    while (read<Elf64_Phdr>(offset).p_type != type)
      offset += sizeof(Elf64_Phdr);
    return offset;
  }

  /// Where the contents of the first section of a type are.
  size_t findSection(uint32_t type) const {
    size_t offset = read<Elf64_Ehdr>(0).e_shoff;
    while (read<Elf64_Shdr>(offset).sh_type != type)
      offset += sizeof(Elf64_Shdr);
    return read<Elf64_Shdr>(offset).sh_offset;
  }

  size_t findSymbol(const std::string &name) const {
    const char *names = &image[findSection(SHT_STRTAB)];
    size_t offset = findSection(SHT_DYNSYM);
    while (names + read<Elf64_Sym>(offset).st_name != name)
      offset += sizeof(Elf64_Sym);
    return offset;
  }

  /// Read-only data lies at the same offset in the file and in the image.
  size_t findDescriptor(const std::string &kernel) const {
    return read<Elf64_Sym>(findSymbol(kernel + ".kd")).st_value;
  }

  /// Where the first value of a key in the metadata is.
  size_t findValue(const std::string &key) const {
    return image.find(key) + key.size();
  }

  Hip hip;
  std::string image = hip.readImage("Compute");
};

TEST_F(LoaderTest, SaysWhatIsMalformed) {
  EXPECT_EQ(load(image), "");
  const char *malformed = "200: malformed code object: ";
  EXPECT_TRUE(says(load(""), {malformed, "neither an ELF file"}));
  EXPECT_TRUE(says(load(image.substr(0, 64)), {malformed}));
  EXPECT_TRUE(says(loadWith<char>(EI_CLASS, 1), {malformed, "64-bit"}));
  EXPECT_TRUE(says(loadWith<char>(EI_ABIVERSION, 1), {malformed, "version 3"}));
  EXPECT_TRUE(says(loadWith<uint16_t>(offsetof(Elf64_Ehdr, e_type), ET_REL),
                   {malformed, "not linked"}));
  EXPECT_TRUE(
      says(loadWith<uint16_t>(offsetof(Elf64_Ehdr, e_machine), EM_X86_64),
           {malformed, "amdgcn"}));
  EXPECT_TRUE(says(loadWith<uint64_t>(offsetof(Elf64_Ehdr, e_shoff), -8),
                   {malformed, "outside the image"}));
  EXPECT_TRUE(says(loadWith<char>(image.find("amdhsa.kernels") - 1, 1),
                   {malformed, "metadata note"}));
  EXPECT_TRUE(says(loadWith<char>(image.find("store.kd"), 'x'),
                   {malformed, "kernel 'store'", "descriptor is missing"}));
  EXPECT_TRUE(says(load(hip.readImage("Undefined")),
                   {malformed, "symbol 'missing' is undefined"}));
}

TEST_F(LoaderTest, StopsAtAGuardPage) {
  size_t page = sysconf(_SC_PAGESIZE), size = page + image.size();
  auto *room = static_cast<char *>(mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(room + page, image.size(), PROT_NONE), 0);
  char *start = room + page - sizeof(Elf64_Ehdr);
  std::memcpy(start, image.data(), sizeof(Elf64_Ehdr));
  void *module;
  std::string message = hip.explain(hip("hipModuleLoadData", &module, start));
  EXPECT_NE(message.find("its headers point outside"), std::string::npos)
      << message;
  munmap(room, size);
}

TEST_F(LoaderTest, ChecksEachTable) {
  size_t note = findSegment(PT_NOTE), relocation = findSection(SHT_RELA);
  const struct {
    size_t offset;
    uint32_t value;
    const char *problem;
  } cases[] = {
      {note + offsetof(Elf64_Phdr, p_type), PT_NULL, "no AMDGPU metadata note"},
      {note + offsetof(Elf64_Phdr, p_offset), 2, "a note is misaligned"},
      {findSegment(PT_LOAD) + offsetof(Elf64_Phdr, p_memsz), 1u << 31, "1 GiB"},
      {findSymbol("bias") + offsetof(Elf64_Sym, st_size), 1u << 31,
       "symbol 'bias' lies outside the image"},
      {relocation + offsetof(Elf64_Rela, r_info), 99, "relocation type 99"},
      {relocation, 1u << 31, "a relocation lies outside the image"},
      {findDescriptor("store") + 16, 4, "its entry point is misaligned"}};
  for (const auto &test : cases)
    EXPECT_TRUE(says(loadWith(test.offset, test.value), {"200", test.problem}));
  EXPECT_TRUE(says(loadWith<uint16_t>(offsetof(Elf64_Ehdr, e_phnum), 0),
                   {"200", "no loadable segment"}));
  size_t table = image.size() + 1 - image.size() % 8 + 8;
  EXPECT_TRUE(says(loadWith<uint64_t>(offsetof(Elf64_Ehdr, e_shoff), table),
                   {"200", "a header table is misaligned"}));
}

TEST_F(LoaderTest, ChecksEachKernel) {
  EXPECT_TRUE(says(loadWith<char>(findValue(".kernarg_segment_size") + 1, 0),
                   {"200", "an argument lies outside the argument segment"}));
  EXPECT_TRUE(says(loadWith<char>(findDescriptor("store") + 57, 0),
                   {"200", "waves of 64 lanes, which gfx1250 lacks"}));
  // A shorter key leaves room for a wider number, and the last one counts.
  std::string bytes = image, key = "\xbb.private_segment_fixed_size";
  bytes.replace(image.find(key), key.size() + 1,
                "\xda\0\x15.kernarg_segment_size\xce\1\0\0\1", 29);
  EXPECT_TRUE(says(load(bytes), {"200", "its arguments exceed 16 MiB"}));
  image = hip.readImage("Attributes");
  EXPECT_TRUE(says(loadWith<char>(findValue(".cluster_dims") + 1, 0),
                   {"200", "its cluster is empty"}));
}

TEST_F(LoaderTest, ADescriptorMayAskTooMuchOfTheDevice) {
  auto runWith = [&](size_t field, uint32_t value, unsigned numThreads) {
    std::string bytes = image;
    std::memcpy(&bytes[findDescriptor("uses100Vgprs") + field], &value, 4);
    void *module = hip.get("hipModuleLoadData", bytes.data());
    hip.launch(hip.get("hipModuleGetFunction", module, "uses100Vgprs"),
               {1, numThreads});
    return hip.synchronize();
  };
  constexpr size_t scratch = 4, rsrc1 = 48;
  EXPECT_EQ(runWith(scratch, 1 << 20, 1), "");
  EXPECT_TRUE(says(runWith(scratch, (1 << 20) + 1, 1),
                   {"719", "more than 1 MiB of scratch"}));
  EXPECT_EQ(runWith(rsrc1, 63, 128), "");
  EXPECT_TRUE(says(runWith(rsrc1, 63, 129),
                   {"719", "5 waves of 1024 vector registers do not fit"}));
}

TEST_F(LoaderTest, RefusesAnotherChipOrFeature) {
  std::string gfx942 = Hip("gfx942", "").readImage("Compute");
  EXPECT_EQ(load(gfx942), "");
  EXPECT_EQ(load(image),
            "209: the code is for gfx1250, but the simulated device "
            "is gfx942:sramecc+:xnack-");
  gfx942[offsetof(Elf64_Ehdr, e_flags) + 1] |= 3;
  EXPECT_TRUE(says(load(gfx942), {"209: the code is for xnack+"}));
  Hip withXnack("gfx942:xnack+", "");
  EXPECT_EQ(load(gfx942), "");
}

TEST_F(LoaderTest, PicksFromAnOffloadBundle) {
  std::string other = Hip("gfx950", "").readImage("Compute");
  std::string bundle = "__CLANG_OFFLOAD_BUNDLE__";
  auto append = [&](uint64_t value) {
    bundle.append(reinterpret_cast<const char *>(&value), sizeof(value));
  };
  append(2);
  uint64_t offset = 4096;
  for (const std::string &file : {image, other}) {
    std::string id = "hipv4-amdgcn-amd-amdhsa--gfx";
    append(offset);
    append(file.size());
    append(id.size());
    bundle += id;
    offset += file.size();
  }
  bundle.resize(4096);
  bundle += image + other;
  EXPECT_EQ(load(bundle), "");
  Hip neither("gfx1201", "");
  EXPECT_TRUE(says(load(bundle), {"209: the code is for gfx1250, gfx950"}));

  // The first entry's size.
  uint64_t size = 1024;
  std::memcpy(&bundle[40], &size, sizeof(size));
  EXPECT_TRUE(says(load(bundle), {"200", "a segment lies outside the file"}));
}

TEST_F(LoaderTest, DamagedDebugInformationOnlyLosesTheLine) {
  std::string bytes = hip.readImage("Faults");
  // The line table's format of directories: one field, a path, and its form.
  size_t format = bytes.find(std::string("\0\1\1\1\x1f", 5));
  ASSERT_NE(format, std::string::npos);
  bytes[format + 4] = 0x7f;
  void *module = hip.get("hipModuleLoadData", bytes.data());
  hip.launch(hip.get("hipModuleGetFunction", module, "storeAt"), {1, 1},
             nullptr, 0L);
  std::string report = hip.synchronize();
  EXPECT_TRUE(says(report, {"700", "`global_store"}));
  EXPECT_FALSE(says(report, {"Faults.c"}));
}

TEST_F(LoaderTest, NamesThatAreMissing) {
  void *module = hip.get("hipModuleLoadData", image.data()), *result;
  EXPECT_EQ(hip.explain(hip("hipModuleGetFunction", &result, module, "bias")),
            "500: there is no kernel 'bias'");
  EXPECT_EQ(hip("hipModuleGetGlobal", &result, nullptr, module, "add"), 500);
}

TEST_F(LoaderTest, ALibraryLoadsLazily) {
  void *library = hip.get("hipLibraryLoadData", "junk", nullptr, nullptr, 0,
                          nullptr, nullptr, 0);
  void *kernel;
  EXPECT_EQ(hip("hipLibraryGetKernel", &kernel, library, "add"), 200);
  EXPECT_EQ(hip("hipLibraryUnload", library), 0);
}

} // namespace
