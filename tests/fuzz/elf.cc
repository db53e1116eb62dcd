// The check that comes before dlopen, and the two files that are made from what it read.

#include "loader/plugin_file.h"
#include "loader/private_copy.h"
#include "tests/fuzz/fuzz.h"

namespace opforge::fuzz {

void Fuzz(std::string_view bytes) {
  host::ElfFile outer;
  if (!Accepts([&] { return host::ReadElf(bytes, &outer); })) return;
  Require(host::MakePrivateCopy(bytes, outer).size() == bytes.size(), "the copy has another size");
  host::PluginFile file;
  if (!Accepts([&] { return file.Read(bytes); }) || !Accepts([&] { return file.ChooseImage(); })) {
    return;
  }
  const host::ElfFile& elf = file.image();
  host::MakePrivateCopy(file.image_bytes(), elf);

  const std::string stub = host::MakeDependencyStub(file.whole(), elf, "/folder");
  if (stub.empty()) return;
  host::ElfFile read_back;
  Require(host::ReadElf(stub, &read_back));
  Require(read_back.dependencies.size() == elf.dependencies.size(), "the stub needs other files");
}

}  // namespace opforge::fuzz
