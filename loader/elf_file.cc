#include "loader/elf_file.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <string>

#include "framework/host/text/strings.h"
#include "opforge/base/errors.h"
#include "opforge/base/exception.h"

namespace opforge::host {
namespace {

constexpr std::string_view kBuildAdvice =
    "Make a plugin with: opforge build SOURCE.cc -o PLUGIN.so";

std::string_view DescribeForeignFile(std::string_view bytes) {
  if (StartsWith(bytes, "!<arch>\n")) return "a static archive";
  if (StartsWith(bytes, "\xcf\xfa\xed\xfe") || StartsWith(bytes, "\xca\xfe\xba\xbe")) {
    return "a macOS binary";
  }
  const std::string_view head = bytes.substr(0, 512);
  if (std::all_of(head.begin(), head.end(), [](unsigned char c) { return c >= '\t'; })) {
    return "a text file";
  }
  return StartsWith(bytes, "MZ") ? "a Windows binary" : "a file of some other format";
}

std::string MachineName(uint16_t machine) {
  switch (machine) {
    case EM_X86_64:
      return "x86-64";
    case EM_386:
      return "x86";
    case EM_AARCH64:
      return "AArch64";
    case EM_ARM:
      return "ARM";
    case EM_RISCV:
      return "RISC-V";
    case EM_PPC64:
      return "PowerPC";
    case EM_S390:
      return "IBM Z";
    default:
      return StrCat("ELF machine ", machine);
  }
}

// Every read is checked against the end of the file. A failure is thrown, for ReadElf to catch.
class ElfReader {
 public:
  explicit ElfReader(std::string_view bytes) : bytes_(bytes) {}

  void Read(ElfFile* elf) {
    const Elf64_Ehdr header = ReadHeader();
    const Elf64_Phdr dynamic = ReadSegments(header, elf);
    ReadSections(header, elf);
    ReadDynamic(dynamic, elf);
    ReadVersionNeeds(elf);
    ReadSymbols(elf);
  }

 private:
  [[noreturn]] static void Fail(const std::string& message) {
    throw Error(errors::InvalidArgument(message));
  }
  [[noreturn]] static void FailDamaged(std::string_view fault) {
    Fail(StrCat("it is damaged: ", fault, ". Build it or copy it again."));
  }
  [[noreturn]] static void FailNotShared(std::string_view what) {
    Fail(StrCat("it is ", what, ", not a shared library. ", kBuildAdvice));
  }

  std::string_view Range(uint64_t offset, uint64_t size) const {
    if (offset <= bytes_.size() && size <= bytes_.size() - offset)
      return bytes_.substr(offset, size);
    Fail(StrCat("it is truncated: it ends after ", bytes_.size(), " bytes, but should have ", size,
                " at offset ", offset, ". If it is still being written, wait; else build it or ",
                "copy it again."));
  }

  template <typename T>
  T At(uint64_t offset) const {
    T value;
    std::memcpy(&value, Range(offset, sizeof(T)).data(), sizeof(T));
    return value;
  }

  // Returns the file offset of the `size` bytes that will be mapped at `address`.
  uint64_t OffsetOf(uint64_t address, uint64_t size) const {
    for (const Elf64_Phdr& segment : segments_) {
      const uint64_t skip = address - segment.p_vaddr;
      if (address >= segment.p_vaddr && skip <= segment.p_filesz &&
          size <= segment.p_filesz - skip) {
        return segment.p_offset + skip;
      }
    }
    FailDamaged("one of its tables lies outside its segments");
  }

  uint32_t WordAt(uint64_t address) const { return At<uint32_t>(OffsetOf(address, 4)); }

  uint64_t Tag(int64_t tag) const {
    const auto found = tags_.find(tag);
    return found == tags_.end() ? 0 : found->second;
  }

  std::string_view StringAt(uint64_t index) const {
    const size_t end = strings_.find('\0', index);
    if (end == strings_.npos) FailDamaged("a name lies outside its string table");
    return strings_.substr(index, end - index);
  }

  Elf64_Ehdr ReadHeader() const {
    if (bytes_.empty()) Fail("it is an empty file. Did its build finish?");
    if (!StartsWith(ELFMAG, bytes_.substr(0, SELFMAG))) FailNotShared(DescribeForeignFile(bytes_));
    const auto header = At<Elf64_Ehdr>(0);
    const bool is_little_endian = header.e_ident[EI_DATA] == ELFDATA2LSB;
    const bool is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
    if (header.e_machine != kHostMachine || !is_little_endian || !is_64_bit) {
      Fail(StrCat(
          "it was built for another CPU (", is_64_bit ? "" : "32-bit ",
          is_little_endian ? "" : "big-endian ",
          MachineName(is_little_endian ? header.e_machine : __builtin_bswap16(header.e_machine)),
          "), and this one is ", MachineName(kHostMachine), ". Rebuild it here."));
    }
    if (header.e_type == ET_REL) FailNotShared("an object file");
    if (header.e_type != ET_DYN)
      FailNotShared(header.e_type == ET_CORE ? "a core dump" : "a program");
    return header;
  }

  // Returns the dynamic segment.
  Elf64_Phdr ReadSegments(const Elf64_Ehdr& header, ElfFile* elf) {
    if (header.e_phentsize != sizeof(Elf64_Phdr))
      FailDamaged("its program headers have a wrong size");
    Elf64_Phdr dynamic = {};
    for (uint64_t i = 0; i < header.e_phnum; ++i) {
      const uint64_t offset = header.e_phoff + i * sizeof(Elf64_Phdr);
      const auto segment = At<Elf64_Phdr>(offset);
      if (segment.p_type == PT_DYNAMIC) dynamic = segment;
      if (segment.p_type == PT_NOTE) ReadNotes(segment, offset, elf);
      if (segment.p_type != PT_LOAD) continue;
      elf->mapped_size = std::max(elf->mapped_size, segment.p_vaddr + segment.p_memsz);
      if (segment.p_filesz == 0) continue;
      Range(segment.p_offset, segment.p_filesz);
      if (segment.p_filesz > segment.p_memsz) FailDamaged("a segment is larger than its memory");
      segments_.push_back(segment);
    }
    if (dynamic.p_filesz == 0) FailDamaged("it has no dynamic section");
    return dynamic;
  }

  void ReadNotes(const Elf64_Phdr& segment, uint64_t segment_offset, ElfFile* elf) const {
    constexpr std::string_view kOwner("OpForge", sizeof("OpForge"));
    const uint64_t alignment = segment.p_align == 8 ? 8 : 4;
    const auto aligned = [&](uint64_t size) { return (size + alignment - 1) & ~(alignment - 1); };
    const std::string_view notes = Range(segment.p_offset, segment.p_filesz);
    for (uint64_t at = 0; at + sizeof(Elf64_Nhdr) <= notes.size();) {
      const auto note = At<Elf64_Nhdr>(segment.p_offset + at);
      const uint64_t owner = at + sizeof(note), text = aligned(owner + note.n_namesz);
      if (text <= notes.size() && note.n_type == 1 &&
          notes.substr(owner, note.n_namesz) == kOwner) {
        elf->cpu_note = {notes.substr(text, note.n_descsz), segment_offset};
      }
      at = aligned(text + note.n_descsz);
    }
  }

  // dlopen needs no sections, but the last section or the section table reveals a truncated file.
  void ReadSections(const Elf64_Ehdr& header, ElfFile* elf) const {
    if (header.e_shoff == 0) return;
    const auto entry = [&](uint64_t i) {
      return At<Elf64_Shdr>(header.e_shoff + i * sizeof(Elf64_Shdr));
    };
    const auto content = [&](const Elf64_Shdr& section) {
      return section.sh_type == SHT_NOBITS ? "" : Range(section.sh_offset, section.sh_size);
    };
    const std::string_view names =
        header.e_shstrndx < header.e_shnum ? content(entry(header.e_shstrndx)) : "";
    for (uint64_t i = 0; i < header.e_shnum; ++i) {
      const Elf64_Shdr section = entry(i);
      const std::string_view bytes = content(section);
      if (section.sh_name < names.size() &&
          StartsWith(names.substr(section.sh_name), ".opforge.image.")) {
        elf->other_images.push_back(bytes);
      }
    }
  }

  void ReadDynamic(const Elf64_Phdr& dynamic, ElfFile* elf) {
    const uint64_t begin = OffsetOf(dynamic.p_vaddr, dynamic.p_filesz);
    for (uint64_t offset = begin;; offset += sizeof(Elf64_Dyn)) {
      if (offset - begin >= dynamic.p_filesz) FailDamaged("its dynamic section has no end");
      const auto entry = At<Elf64_Dyn>(offset);
      if (entry.d_tag == DT_NULL) break;
      if (entry.d_tag == DT_NEEDED) elf->dependencies.push_back({{}, entry, offset});
      if (entry.d_tag == DT_INIT_ARRAYSZ) elf->constructors.size_offset = offset;
      if (entry.d_tag == DT_STRTAB) elf->strings.address_offset = offset;
      if (entry.d_tag == DT_STRSZ) elf->strings.size_offset = offset;
      tags_[entry.d_tag] = entry.d_un.d_val;
    }
    if ((Tag(DT_FLAGS_1) & DF_1_PIE) != 0) FailNotShared("a program");
    if (Tag(DT_STRTAB) == 0 || Tag(DT_SYMTAB) == 0) FailDamaged("it has no symbol table");
    elf->strings.table = strings_ = Range(OffsetOf(Tag(DT_STRTAB), Tag(DT_STRSZ)), Tag(DT_STRSZ));
    for (ElfFile::Dependency& dependency : elf->dependencies) {
      dependency.name = StringAt(dependency.entry.d_un.d_val);
    }
    if (Tag(DT_INIT_ARRAY) != 0) {
      OffsetOf(Tag(DT_INIT_ARRAY), Tag(DT_INIT_ARRAYSZ));
      elf->constructors.address = Tag(DT_INIT_ARRAY);
      elf->constructors.count = Tag(DT_INIT_ARRAYSZ) / sizeof(Elf64_Addr);
    }
    elf->search_path_tag = tags_.count(DT_RUNPATH) != 0 ? DT_RUNPATH : DT_RPATH;
    elf->search_path = StringAt(Tag(elf->search_path_tag));
  }

  void ReadVersionNeeds(ElfFile* elf) const {
    for (uint64_t address = Tag(DT_VERNEED); address != 0;) {
      const uint64_t offset = OffsetOf(address, sizeof(Elf64_Verneed));
      const auto need = At<Elf64_Verneed>(offset);
      const std::string_view name = StringAt(need.vn_file);
      for (ElfFile::Dependency& dependency : elf->dependencies) {
        if (dependency.name == name) dependency.version_offset = offset;
      }
      address = need.vn_next == 0 ? 0 : address + need.vn_next;
    }
  }

  // Only the hash table says how many symbols there are.
  uint64_t CountSymbols() const {
    if (Tag(DT_HASH) != 0) return WordAt(Tag(DT_HASH) + 4);
    const uint64_t table = Tag(DT_GNU_HASH);
    if (table == 0) FailDamaged("it has no hash table");
    const uint64_t num_buckets = WordAt(table), first_hashed = WordAt(table + 4);
    const uint64_t buckets = table + 16 + 8 * uint64_t{WordAt(table + 8)};
    const uint64_t chains = buckets + 4 * num_buckets;
    uint64_t last = 0;
    for (uint64_t bucket = buckets; bucket < chains; bucket += 4) {
      last = std::max<uint64_t>(last, WordAt(bucket));
    }
    if (last < first_hashed) return first_hashed;
    while ((WordAt(chains + 4 * (last - first_hashed)) & 1) == 0) ++last;
    return last + 1;
  }

  void ReadSymbols(ElfFile* elf) const {
    const uint64_t count = CountSymbols();
    const uint64_t table = OffsetOf(Tag(DT_SYMTAB), count * sizeof(Elf64_Sym));
    elf->symbols.reserve(count);
    for (uint64_t i = 1; i < count; ++i) {
      const uint64_t offset = table + i * sizeof(Elf64_Sym);
      const auto entry = At<Elf64_Sym>(offset);
      elf->symbols.push_back({StringAt(entry.st_name), entry, offset});
    }
  }

  const std::string_view bytes_;
  std::vector<Elf64_Phdr> segments_;  // The segments that are mapped from the file.
  std::map<int64_t, uint64_t> tags_;
  std::string_view strings_;
};

}  // namespace

Status ReadElf(std::string_view bytes, ElfFile* elf) {
  *elf = ElfFile();
  try {
    ElfReader(bytes).Read(elf);
    return OkStatus();
  } catch (const Error& error) {
    return error.status();
  }
}

Status CheckIsPlugin(const ElfFile& elf) {
  bool uses_tensorflow = false;
  for (const ElfFile::Symbol& symbol : elf.symbols) {
    if (symbol.is_defined() && symbol.name == kManifestFunction) return OkStatus();
    uses_tensorflow |= !symbol.is_defined() && (StartsWith(symbol.name, "_ZN10tensorflow") ||
                                                StartsWith(symbol.name, "TF_Register"));
  }
  for (const ElfFile::Dependency& dependency : elf.dependencies) {
    uses_tensorflow |= StartsWith(dependency.name, "libtensorflow");
  }
  if (uses_tensorflow) {
    return errors::InvalidArgument(
        "it was built against TensorFlow itself. Rebuild its sources, as they are, with: ",
        "opforge build SOURCE.cc -o PLUGIN.so");
  }
  return errors::InvalidArgument("it is a shared library, but not an OpForge plugin: it does not ",
                                 "export ", kManifestFunction, ". ", kBuildAdvice);
}

}  // namespace opforge::host
