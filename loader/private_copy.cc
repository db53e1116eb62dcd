#include "loader/private_copy.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <vector>

#include "framework/host/text/strings.h"

namespace opforge::host {
namespace {

constexpr size_t kNone = std::string_view::npos;

// Whether a mangled function or virtual table is the C++ runtime's, or replaces new or delete. A
// process should have only one definition of such a symbol.
bool IsRuntimeSymbol(std::string_view mangled) {
  mangled.remove_prefix(StartsWith(mangled, "_ZTV") ? 4 : 2);
  mangled.remove_prefix(std::min(mangled.find_first_not_of("ZNK"), mangled.size()));
  for (std::string_view start : {"S", "9__gnu_cxx", "10__cxxabiv1", "nw", "na", "dl", "da"}) {
    if (StartsWith(mangled, start)) return true;
  }
  return false;
}

bool MustBindLocally(const ElfFile::Symbol& symbol) {
  if (!StartsWith(symbol.name, "_Z")) return false;
  // A namespace counts anywhere in the name: the code of std::vector<opforge::Tensor> depends on
  // the SDK's headers as much as Tensor's own does.
  for (std::string_view name : {"7opforge", "10tensorflow", "5Eigen", "4absl"}) {
    if (symbol.name.find(name) != kNone) return true;
  }
  // Other data may be a singleton that the plugin means to share with the program.
  const bool is_code =
      ELF64_ST_TYPE(symbol.entry.st_info) == STT_FUNC || StartsWith(symbol.name, "_ZTV");
  return is_code && !IsRuntimeSymbol(symbol.name);
}

bool UsesOrigin(std::string_view path) {
  return path.find("$ORIGIN") != kNone || path.find("${ORIGIN}") != kNone;
}

std::string ExpandOrigin(std::string_view path, std::string_view folder) {
  return absl::StrReplaceAll(ToAbsl(path),
                             {{"$ORIGIN", ToAbsl(folder)}, {"${ORIGIN}", ToAbsl(folder)}});
}

// A dependency named "$ORIGIN/lib/libx.so" is sought as "libx.so" in "$ORIGIN/lib/". This gives the
// length of that folder, or 0 for any other dependency.
size_t OriginFolderSize(std::string_view dependency) {
  return UsesOrigin(dependency) ? dependency.rfind('/') + 1 : 0;
}

// The stub is one segment, which holds this header, the dynamic section, and the strings.
struct StubHead {
  Elf64_Ehdr header;
  Elf64_Phdr segments[3];
  Elf64_Sym null_symbol;
  uint32_t hash_table[4];
};

std::string AssembleStub(std::vector<Elf64_Dyn> dynamic, const std::string& strings) {
  const uint64_t dynamic_size = (dynamic.size() + 6) * sizeof(Elf64_Dyn);
  const uint64_t start = sizeof(StubHead), size = start + dynamic_size + strings.size();
  dynamic.insert(dynamic.end(), {{DT_HASH, {offsetof(StubHead, hash_table)}},
                                 {DT_SYMTAB, {offsetof(StubHead, null_symbol)}},
                                 {DT_SYMENT, {sizeof(Elf64_Sym)}},
                                 {DT_STRTAB, {start + dynamic_size}},
                                 {DT_STRSZ, {strings.size()}},
                                 {DT_NULL, {0}}});
  StubHead head = {};
  head.header = {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                 ET_DYN,
                 kHostMachine,
                 EV_CURRENT,
                 /*e_entry=*/0,
                 offsetof(StubHead, segments),
                 /*e_shoff=*/0,
                 /*e_flags=*/0,
                 sizeof(Elf64_Ehdr),
                 sizeof(Elf64_Phdr),
                 /*e_phnum=*/3,
                 sizeof(Elf64_Shdr),
                 /*e_shnum=*/0,
                 /*e_shstrndx=*/0};
  head.segments[0] = {PT_LOAD, PF_R | PF_W, 0, 0, 0, size, size, 0x10000};
  head.segments[1] = {PT_DYNAMIC, PF_R | PF_W, start, start, start, dynamic_size, dynamic_size, 8};
  // Without this header, dlopen would make every thread's stack executable.
  head.segments[2] = {PT_GNU_STACK, PF_R | PF_W, 0, 0, 0, 0, 0, 16};
  head.hash_table[0] = head.hash_table[1] = 1;  // One empty bucket, and the null symbol.
  return std::string(reinterpret_cast<const char*>(&head), sizeof(head))
      .append(reinterpret_cast<const char*>(dynamic.data()), dynamic_size)
      .append(strings);
}

}  // namespace

std::string MakePrivateCopy(std::string_view bytes, const ElfFile& elf) {
  std::string copy(bytes);
  for (const ElfFile::Symbol& symbol : elf.symbols) {
    if (!symbol.is_defined()) continue;
    Elf64_Sym entry = symbol.entry;
    if (ELF64_ST_BIND(entry.st_info) == STB_GNU_UNIQUE) {
      entry.st_info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(entry.st_info));
    }
    if (ELF64_ST_VISIBILITY(entry.st_other) == STV_DEFAULT && MustBindLocally(symbol)) {
      entry.st_other |= STV_PROTECTED;
    }
    std::memcpy(&copy[symbol.offset], &entry, sizeof(entry));
  }
  for (const ElfFile::Dependency& dependency : elf.dependencies) {
    Elf64_Dyn entry = dependency.entry;
    entry.d_un.d_val += OriginFolderSize(dependency.name);
    std::memcpy(&copy[dependency.offset], &entry, sizeof(entry));
  }
  if (elf.constructors.count != 0) {
    const Elf64_Dyn none = {DT_INIT_ARRAYSZ, {0}};
    std::memcpy(&copy[elf.constructors.size_offset], &none, sizeof(none));
  }
  return copy;
}

std::string MakeDependencyStub(const ElfFile& file, const ElfFile& image, std::string_view folder) {
  std::vector<Elf64_Dyn> dynamic;
  std::string strings(1, '\0');
  const auto add = [&](int64_t tag, std::string_view text) {
    dynamic.push_back({tag, {strings.size()}});
    strings.append(text).push_back('\0');
  };
  std::vector<std::string_view> search_path;
  for (const ElfFile::Dependency& dependency : image.dependencies) {
    const size_t folder_size = OriginFolderSize(dependency.name);
    if (folder_size != 0) search_path.push_back(dependency.name.substr(0, folder_size));
    add(DT_NEEDED, dependency.name.substr(folder_size));
  }
  if (search_path.empty() && !UsesOrigin(file.search_path) && file.search_path == image.search_path)
    return "";
  if (!file.search_path.empty()) search_path.push_back(file.search_path);
  add(file.search_path_tag, ExpandOrigin(StrJoin(search_path, ":"), folder));
  return AssembleStub(std::move(dynamic), strings);
}

}  // namespace opforge::host
