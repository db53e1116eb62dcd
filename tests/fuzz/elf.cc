// The check that comes before dlopen, and the two files that are made from what it read.

#include "loader/elf_file.h"
#include "loader/private_copy.h"
#include "tests/fuzz/fuzz.h"

namespace opforge::fuzz {

void Fuzz(std::string_view bytes) {
  host::ElfFile elf;
  if (!Accepts([&] { return host::ReadElf(bytes, &elf); })) return;
  Accepts([&] { return host::CheckIsPlugin(elf); });
  Require(host::MakePrivateCopy(bytes, elf).size() == bytes.size(), "the copy has another size");

  const std::string stub = host::MakeDependencyStub(elf, "/folder");
  if (stub.empty()) return;
  host::ElfFile read_back;
  Require(host::ReadElf(stub, &read_back));
  Require(read_back.dependencies.size() == elf.dependencies.size(), "the stub needs other files");
}

}  // namespace opforge::fuzz
