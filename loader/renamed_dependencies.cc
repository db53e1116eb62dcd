#include "loader/renamed_dependencies.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>
#include <vector>

#include "framework/host/text/strings.h"

namespace opforge::host {
namespace {

using Renaming = std::pair<ElfFile::Dependency, std::string_view>;

bool DependsOn(const ElfFile& elf, std::string_view name) {
  return std::any_of(elf.dependencies.begin(), elf.dependencies.end(),
                     [&](const ElfFile::Dependency& other) { return other.name == name; });
}

// Both lists are in the order of the link. One of them may have a library that the other lacks,
// since code for another CPU can call other functions.
std::vector<Renaming> FindRenamings(const ElfFile& image, const ElfFile& file) {
  std::vector<Renaming> renamings;
  auto next = file.dependencies.begin();
  for (const ElfFile::Dependency& old : image.dependencies) {
    if (DependsOn(file, old.name)) continue;
    const std::string_view stem = old.name.substr(0, old.name.find('.'));
    const auto found =
        std::find_if(next, file.dependencies.end(), [&](const ElfFile::Dependency& fresh) {
          return StartsWith(fresh.name, stem) && !DependsOn(image, fresh.name);
        });
    if (found == file.dependencies.end()) continue;
    renamings.emplace_back(old, found->name);
    next = found + 1;
  }
  return renamings;
}

uint64_t ToWholePages(uint64_t size) {
  constexpr uint64_t kLargestPage = 0x10000;
  return (size + kLargestPage - 1) & ~(kLargestPage - 1);
}

}  // namespace

std::string WithRenamedDependencies(std::string_view bytes, const ElfFile& image,
                                    const ElfFile& file) {
  if (&image == &file || !image.cpu_note) return "";
  const std::vector<Renaming> renamings = FindRenamings(image, file);
  if (renamings.empty()) return "";

  std::string copy(bytes), strings(image.strings.table);
  const auto put = [&](uint64_t offset, const auto& value) {
    std::memcpy(&copy[offset], &value, sizeof(value));
  };
  for (const auto& [old, name] : renamings) {
    put(old.offset, Elf64_Dyn{DT_NEEDED, {strings.size()}});
    if (old.version_offset != 0) {
      put(old.version_offset + offsetof(Elf64_Verneed, vn_file),
          static_cast<Elf64_Word>(strings.size()));
    }
    strings.append(name).push_back('\0');
  }

  // The enlarged string table becomes a new last segment. Its program header replaces the header of
  // the notes, which linkers put after the headers of the loaded segments.
  const uint64_t offset = ToWholePages(copy.size()), address = ToWholePages(image.mapped_size);
  const uint64_t size = strings.size();
  put(image.cpu_note->segment_offset,
      Elf64_Phdr{PT_LOAD, PF_R, offset, address, address, size, size, ToWholePages(1)});
  put(image.strings.address_offset, Elf64_Dyn{DT_STRTAB, {address}});
  put(image.strings.size_offset, Elf64_Dyn{DT_STRSZ, {size}});
  copy.resize(offset);
  return copy + strings;
}

}  // namespace opforge::host
