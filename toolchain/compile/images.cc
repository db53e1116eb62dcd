#include "toolchain/compile/images.h"

#include <elf.h>

#include <cstring>
#include <vector>

namespace opforge::toolchain {
namespace {

// Returns the offset in `file` at which the bytes were put.
uint64_t AppendAligned(std::string_view bytes, std::string* file) {
  const uint64_t offset = (file->size() + 7) / 8 * 8;
  file->resize(offset);
  file->append(bytes);
  return offset;
}

}  // namespace

Status AddImage(const std::string& level, std::string_view image, std::string* file) {
  Elf64_Ehdr header = {};
  file->copy(reinterpret_cast<char*>(&header), sizeof(header));
  std::vector<Elf64_Shdr> sections(header.e_shnum);
  const size_t table_size = sections.size() * sizeof(Elf64_Shdr);
  if (file->rfind(ELFMAG, 0) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_shstrndx >= sections.size() || header.e_shoff > file->size() - table_size) {
    return errors::FailedPrecondition(
        "The linker's output is not a 64-bit library with a table of sections, so it cannot hold ",
        "code for several CPU levels. Choose one level with --cpu.");
  }
  file->copy(reinterpret_cast<char*>(sections.data()), table_size, header.e_shoff);

  // The section names and the table of sections both grow, so each moves to the end of the file.
  Elf64_Shdr& names = sections[header.e_shstrndx];
  Elf64_Shdr added = {};
  added.sh_name = static_cast<Elf64_Word>(names.sh_size);
  added.sh_type = SHT_PROGBITS;
  added.sh_addralign = 1;
  added.sh_size = image.size();
  added.sh_offset = AppendAligned(image, file);
  const std::string new_names =
      StrCat(file->substr(names.sh_offset, names.sh_size), ".opforge.image.", level, '\0');
  names.sh_size = new_names.size();
  names.sh_offset = AppendAligned(new_names, file);
  sections.push_back(added);
  header.e_shnum = static_cast<Elf64_Half>(sections.size());
  header.e_shoff = AppendAligned(
      {reinterpret_cast<const char*>(sections.data()), table_size + sizeof(added)}, file);
  std::memcpy(file->data(), &header, sizeof(header));
  return Status();
}

}  // namespace opforge::toolchain
