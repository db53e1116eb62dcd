// ElfFile: what the loader must know about a file's bytes before it dares to call dlopen.

#ifndef OPFORGE_LOADER_ELF_FILE_H_
#define OPFORGE_LOADER_ELF_FILE_H_

#include <elf.h>

#include <cstdint>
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
    uint64_t offset;  // Of the entry.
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
};

// Takes any bytes. Fails, saying what they are instead, unless they are a whole shared library for
// this CPU. A message speaks of the file as "it".
Status ReadElf(std::string_view bytes, ElfFile* elf);

// Fails unless the library itself defines the manifest function.
Status CheckIsPlugin(const ElfFile& elf);

}  // namespace opforge::host

#endif  // OPFORGE_LOADER_ELF_FILE_H_
