#include "toolchain/portable/symbol_versions.h"

#include <elf.h>

#include <cstring>
#include <map>
#include <set>

#include "toolchain/portable/old_systems.h"

namespace opforge::toolchain {
namespace {

// A symbol's version has this bit unless it is the one that the linker picks.
constexpr Elf64_Versym kNotDefault = 0x8000;

// Reads zeros past the end of the file, which ends every list.
template <typename T>
T Read(std::string_view file, uint64_t offset) {
  T value = {};
  if (offset <= file.size() && sizeof(T) <= file.size() - offset)
    std::memcpy(&value, file.data() + offset, sizeof(T));
  return value;
}

template <typename T>
void Write(const T& value, uint64_t offset, std::string* file) {
  if (offset <= file->size() && sizeof(T) <= file->size() - offset)
    std::memcpy(file->data() + offset, &value, sizeof(T));
}

struct Section : Elf64_Shdr {
  uint64_t header_offset;
};

// Returns an empty section if the file has none of this type.
Section FindSection(std::string_view file, uint32_t type) {
  const auto header = Read<Elf64_Ehdr>(file, 0);
  if (file.rfind(ELFMAG, 0) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64) return {};
  for (uint64_t i = 0; i < header.e_shnum; ++i) {
    const uint64_t offset = header.e_shoff + i * sizeof(Elf64_Shdr);
    const auto section = Read<Elf64_Shdr>(file, offset);
    if (section.sh_type == type && section.sh_size <= file.size()) return {section, offset};
  }
  return {};
}

// The versions that the file asks of one library.
struct Need {
  Elf64_Verneed library;
  std::vector<Elf64_Vernaux> versions;
};

struct Symbol : Import {
  Elf64_Versym index;
  uint64_t index_offset;
  bool is_import;  // A program's copy of a library's variable is one, although it is defined.
};

struct Tables {
  explicit Tables(std::string_view file);

  std::vector<Need> needs;
  std::map<Elf64_Versym, std::string> version_names;
  std::vector<Symbol> symbols;
};

Tables::Tables(std::string_view file) {
  const Section table = FindSection(file, SHT_DYNSYM), indices = FindSection(file, SHT_GNU_versym);
  if (indices.sh_size == 0) return;
  const auto strings = Read<Elf64_Shdr>(
      file, Read<Elf64_Ehdr>(file, 0).e_shoff + table.sh_link * sizeof(Elf64_Shdr));
  const auto text_at = [&](uint64_t index) {
    const std::string_view rest = file.substr(std::min(strings.sh_offset + index, file.size()));
    return std::string(rest.substr(0, rest.find('\0')));
  };

  const Section needed = FindSection(file, SHT_GNU_verneed);
  for (uint64_t at = needed.sh_offset, step = needed.sh_info; step != 0; at += step) {
    Need& need = needs.emplace_back(Need{Read<Elf64_Verneed>(file, at), {}});
    for (uint64_t next = at + need.library.vn_aux; need.versions.size() < need.library.vn_cnt;) {
      const Elf64_Vernaux& version = need.versions.emplace_back(Read<Elf64_Vernaux>(file, next));
      version_names[version.vna_other] = text_at(version.vna_name);
      next += version.vna_next;
    }
    step = need.library.vn_next;
  }
  const auto needed_names = version_names;

  const Section defined = FindSection(file, SHT_GNU_verdef);
  for (uint64_t at = defined.sh_offset, step = defined.sh_info; step != 0; at += step) {
    const auto version = Read<Elf64_Verdef>(file, at);
    if (version.vd_ndx > VER_NDX_GLOBAL) {
      version_names[version.vd_ndx] =
          text_at(Read<Elf64_Verdaux>(file, at + version.vd_aux).vda_name);
    }
    step = version.vd_next;
  }

  for (uint64_t i = 1; i < table.sh_size / sizeof(Elf64_Sym); ++i) {
    const auto entry = Read<Elf64_Sym>(file, table.sh_offset + i * sizeof(Elf64_Sym));
    const uint64_t offset = indices.sh_offset + i * sizeof(Elf64_Versym);
    const auto index = static_cast<Elf64_Versym>(Read<Elf64_Versym>(file, offset) & ~kNotDefault);
    symbols.push_back({{text_at(entry.st_name), version_names[index]},
                       index,
                       offset,
                       entry.st_shndx == SHN_UNDEF || needed_names.count(index) != 0});
  }
}

bool IsNewImport(const Symbol& symbol) {
  return symbol.is_import &&
         (symbol.version.empty() ? HasStandIn(symbol.name) : IsTooNew(symbol.version));
}

void ReplaceDynamicEntry(int64_t tag, const Elf64_Dyn& entry, std::string* file) {
  const Section dynamic = FindSection(*file, SHT_DYNAMIC);
  for (uint64_t skip = 0; skip < dynamic.sh_size; skip += sizeof(Elf64_Dyn)) {
    if (Read<Elf64_Dyn>(*file, dynamic.sh_offset + skip).d_tag == tag)
      Write(entry, dynamic.sh_offset + skip, file);
  }
}

// The dynamic loader cannot read an empty table of needs, nor indices that no table explains.
void RemoveNeeds(std::string* file) {
  const auto remove = [file](uint32_t type, int64_t tag) {
    Section section = FindSection(*file, type);
    section.sh_type = SHT_PROGBITS;
    ++section.sh_name;  // Its name loses the leading dot, as some tools go by names.
    section.sh_link = section.sh_info = 0;
    Write<Elf64_Shdr>(section, section.header_offset, file);
    ReplaceDynamicEntry(tag, {DT_DEBUG, {0}}, file);  // In a library, this means nothing.
  };
  remove(SHT_GNU_verneed, DT_VERNEED);
  ReplaceDynamicEntry(DT_VERNEEDNUM, {DT_DEBUG, {0}}, file);
  if (FindSection(*file, SHT_GNU_verdef).sh_size == 0) remove(SHT_GNU_versym, DT_VERSYM);
}

// The new table is no longer than the old one, whose place it takes.
void WriteNeeds(std::vector<Need> needs, std::string* file) {
  Section section = FindSection(*file, SHT_GNU_verneed);
  uint64_t at = section.sh_offset;
  for (auto& [library, versions] : needs) {
    const size_t size = sizeof(library) + versions.size() * sizeof(Elf64_Vernaux);
    library.vn_cnt = static_cast<Elf64_Half>(versions.size());
    library.vn_aux = sizeof(library);
    library.vn_next = &library == &needs.back().library ? 0 : static_cast<Elf64_Word>(size);
    Write(library, at, file);
    at += sizeof(library);
    for (Elf64_Vernaux& version : versions) {
      version.vna_next = &version == &versions.back() ? 0 : sizeof(version);
      Write(version, at, file);
      at += sizeof(version);
    }
  }
  section.sh_info = static_cast<Elf64_Word>(needs.size());
  Write<Elf64_Shdr>(section, section.header_offset, file);
  ReplaceDynamicEntry(DT_VERNEEDNUM, {DT_VERNEEDNUM, {needs.size()}}, file);
}

}  // namespace

std::vector<Import> NewImportsOf(std::string_view file) {
  std::vector<Import> imports;
  for (const Symbol& symbol : Tables(file).symbols) {
    if (IsNewImport(symbol)) imports.push_back({symbol.name, symbol.version});
  }
  return imports;
}

void DropVersions(const std::function<bool(const Import&)>& is_offered, std::string* file) {
  Tables tables(*file);
  std::set<Elf64_Versym> in_use;
  for (const Symbol& symbol : tables.symbols) {
    if (IsNewImport(symbol) && is_offered(symbol)) {
      Write(Elf64_Versym{VER_NDX_GLOBAL}, symbol.index_offset, file);
    } else {
      in_use.insert(symbol.index);
    }
  }
  std::vector<Need> kept;
  for (const Need& need : tables.needs) {
    std::vector<Elf64_Vernaux> versions;
    for (const Elf64_Vernaux& version : need.versions) {
      if (in_use.count(version.vna_other) != 0 ||
          !IsTooNew(tables.version_names[version.vna_other]))
        versions.push_back(version);
    }
    if (!versions.empty()) kept.push_back({need.library, versions});
  }
  if (!kept.empty()) {
    WriteNeeds(kept, file);
  } else if (!tables.needs.empty()) {
    RemoveNeeds(file);
  }
}

void HideNewExports(std::string* library) {
  const Tables tables(*library);
  std::set<std::string_view> hidden;
  std::map<std::string_view, const Symbol*> newest_old;  // A later version has a higher index.
  for (const Symbol& symbol : tables.symbols) {
    if (symbol.is_import) continue;
    if (IsTooNew(symbol.version)) {
      Write<Elf64_Versym>(symbol.index | kNotDefault, symbol.index_offset, library);
      hidden.insert(symbol.name);
    } else if (const Symbol*& old = newest_old[symbol.name]; !old || old->index < symbol.index) {
      old = &symbol;
    }
  }
  for (const std::string_view name : hidden) {
    if (const Symbol* old = newest_old[name]) Write(old->index, old->index_offset, library);
  }
}

}  // namespace opforge::toolchain
