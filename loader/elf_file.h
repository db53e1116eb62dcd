// ElfFile: what the loader must know about a file's bytes before it can safely call dlopen.

#ifndef OPFORGE_LOADER_ELF_FILE_H_
#define OPFORGE_LOADER_ELF_FILE_H_

#include <elf.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "opforge/base/status.h"

namespace opforge::host {

#if defined(__x86_64__)
inline constexpr uint16_t kHostMachine = EM_X86_64;
#elif defined(__aarch64__)
inline constexpr uint16_t kHostMachine = EM_AARCH64;
#else
#error "OpForge's loader supports x86-64 and AArch64."
#endif

inline constexpr char kManifestFunction[] = "OF_PluginManifest";

// The strings point into the bytes that the file was read from, and offsets count from the start of
// those bytes.
struct ElfFile {
  struct Symbol {
    std::string_view name;
    Elf64_Sym entry;
    uint64_t offset;  // The offset of `entry`.

    bool is_defined() const { return entry.st_shndx != SHN_UNDEF; }
  };
  struct Dependency {
    std::string_view name;
    Elf64_Dyn entry;
    uint64_t offset;              // The offset of `entry`.
    uint64_t version_offset = 0;  // The offset of the Elf64_Verneed that also names it, if any.
  };
  struct Strings {
    std::string_view table;
    uint64_t address_offset = 0;  // The offset of the dynamic entry with the table's address.
    uint64_t size_offset = 0;     // The offset of the dynamic entry with the table's size.
  };
  struct CpuNote {
    std::string_view features;
    uint64_t segment_offset;  // The offset of the program header of the note's segment.
  };
  struct Constructors {
    uint64_t address = 0;  // The array's address, relative to where the library is mapped.
    uint64_t count = 0;
    uint64_t size_offset = 0;  // The offset of the dynamic entry with the array's size, if any.
  };

  std::vector<Symbol> symbols;  // The dynamic symbols.
  std::vector<Dependency> dependencies;
  Constructors constructors;
  std::string_view search_path;
  int64_t search_path_tag = DT_RUNPATH;  // Or DT_RPATH, which also serves indirect dependencies.
  Strings strings;                       // The dynamic string table.
  uint64_t mapped_size = 0;
  std::optional<CpuNote> cpu_note;  // See opforge/sdk/cpu_note.h.
  // The same plugin for other CPUs: whole libraries, each in a section ".opforge.image.NAME".
  std::vector<std::string_view> other_images;
};

// Parses any bytes. Unless they are a complete shared library for this CPU, it fails and says what
// they are instead. An error message calls the file "it".
Status ReadElf(std::string_view bytes, ElfFile* elf);

// Fails unless the library itself defines the manifest function.
Status CheckIsPlugin(const ElfFile& elf);

}  // namespace opforge::host

#endif  // OPFORGE_LOADER_ELF_FILE_H_
