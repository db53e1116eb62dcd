// Records in a plugin which CPU extensions its code may use, so that the loader can refuse it on a
// CPU that lacks any of them. Compile this header once for each plugin, with the flags of the other
// sources. `opforge build`, opforge_op_library and opforge_add_plugin all do.
//
// The record is an ELF note with the owner "OpForge" and the type 1. It holds the names of the
// extensions, each followed by a space.

#ifndef OPFORGE_SDK_CPU_NOTE_H_
#define OPFORGE_SDK_CPU_NOTE_H_

#include "opforge/base/cpu_features.h"

#ifdef __x86_64__

// An undefined macro expands to its own name and a defined one to 1, which the assembler compares.
#define OPFORGE_VALUE_OF(macro) #macro
#define OPFORGE_NAME_IF_USED(name, macro, ...) \
  ".ifc " OPFORGE_VALUE_OF(macro) ",1\n.ascii \"" #name " \"\n.endif\n"

// clang-format off
__asm__(".pushsection .note.opforge.cpu, \"a\", @note\n"
        ".balign 4\n"
        ".long 8, 2f - 1f, 1\n"
        ".asciz \"OpForge\"\n"
        "1:\n" OPFORGE_CPU_FEATURES(OPFORGE_NAME_IF_USED) "2:\n"
        ".balign 4\n"
        ".popsection");
// clang-format on

#endif
#endif  // OPFORGE_SDK_CPU_NOTE_H_
