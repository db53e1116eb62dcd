// ElfFile: what the loader must know about a file's bytes before it dares to call dlopen.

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

// Its texts point into the bytes that it was read from, and its offsets count from their start.
struct ElfFile {
  struct Symbol {
    std::string_view name;
    Elf64_Sym entry;
    uint64_t offset;  // Of the entry.

    bool is_defined() const { return entry.st_shndx != SHN_UNDEF; }
  };
  struct Dependency {
    std::string_view name;
    Elf64_Dyn entry;
    uint64_t offset;              // Of the entry.
    uint64_t version_offset = 0;  // Of the Elf64_Verneed that names it too, if there is one.
  };
  struct Strings {
    std::string_view table;
    uint64_t address_offset = 0;  // Of the dynamic entry with the table's address.
    uint64_t size_offset = 0;     // Of the dynamic entry with its size.
  };
  struct CpuNote {
    std::string_view features;
    uint64_t segment_offset;  // Of the program header of the segment that holds the note.
  };
  struct Constructors {
    uint64_t address = 0;  // Of their array, from where the library is mapped.
    uint64_t count = 0;
    uint64_t size_offset = 0;  // Of the dynamic entry with the array's size, if there are any.
  };

  std::vector<Symbol> symbols;  // The dynamic ones.
  std::vector<Dependency> dependencies;
  Constructors constructors;
  std::string_view search_path;
  int64_t search_path_tag = DT_RUNPATH;  // Or DT_RPATH, which also serves indirect dependencies.
  Strings strings;                       // The dynamic ones.
  uint64_t mapped_size = 0;
  std::optional<CpuNote> cpu_note;  // See opforge/sdk/cpu_note.h.
  // The same plugin for other CPUs: whole libraries, each in a section ".opforge.image.NAME".
  std::vector<std::string_view> other_images;
};

// Takes any bytes. Fails, saying what they are instead, unless they are a whole shared library for
// this CPU. A message speaks of the file as "it".
Status ReadElf(std::string_view bytes, ElfFile* elf);

// Fails unless the library itself defines the manifest function.
Status CheckIsPlugin(const ElfFile& elf);

}  // namespace opforge::host

#endif  // OPFORGE_LOADER_ELF_FILE_H_
