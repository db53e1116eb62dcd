// The C API: building a plugin from sources, and wrappers from a plugin.

#ifndef OPFORGE_C_TOOLCHAIN_H_
#define OPFORGE_C_TOOLCHAIN_H_

#include "opforge/c/library.h"
#include "opforge/c/values.h"

#ifdef __cplusplus
extern "C" {
#endif

// The folders and flags of this copy of OpForge, found from the location of libopforge.so.
typedef struct OF_Installation {
  uint32_t struct_size;
  int32_t num_compile_flags;
  int32_t num_link_flags;
  const OF_String* compile_flags;  // For a plugin or a program.
  const OF_String* link_flags;     // For a program: a plugin links nothing.
  OF_String include_folder;        // This folder holds opforge/op.h and the other headers.
  OF_String library_folder;        // This folder holds libopforge.so.
} OF_Installation;

// Describes this copy of OpForge. The result lives as long as the process.
OF_EXPORT OF_Status* OF_DescribeInstallation(const OF_Installation** installation);

// Holds what a build takes besides the command's arguments. Zero gives each field its default.
typedef struct OF_BuildOptions {
  uint32_t struct_size;
  OF_String source_text;   // C++ to compile along with the source files, if any.
  OF_String compiler;      // In place of $CXX.
  OF_String cache_folder;  // In place of $OPFORGE_CACHE_DIR and its default.
  // Called periodically on the caller's thread while the build waits. A nonzero result stops the
  // compilers and ends the build with OF_CANCELLED.
  int32_t (*should_stop)(void* user);
  void* user;  // This is passed to `should_stop`.
} OF_BuildOptions;

// Describes a build that succeeded. Its text lasts until OF_DeleteBuildResult.
typedef struct OF_BuildResult {
  uint32_t struct_size;
  OF_String plugin;    // The path after "-o", or else the path of a file in the cache.
  OF_String warnings;  // What the compiler printed.
} OF_BuildResult;

// Compiles and links a plugin, skipping the steps that are cached. `arguments` are those of the
// command `opforge build`, and only bad arguments give OF_INVALID_ARGUMENT. The message of a
// compile error includes the compiler's output.
OF_EXPORT OF_Status* OF_BuildPlugin(const OF_String* arguments, int32_t num_arguments,
                                    const OF_BuildOptions* options, OF_BuildResult** result);
// Frees the result. The plugin's file stays.
OF_EXPORT void OF_DeleteBuildResult(OF_BuildResult* result);

// Calls `receive` for each source that OF_BuildPlugin would compile, with the command that an
// editor should use for it. The source's path is the command's last word. Nothing is compiled.
OF_EXPORT OF_Status* OF_ListCompiles(
    const OF_String* arguments, int32_t num_arguments, const OF_BuildOptions* options,
    void (*receive)(void* user, const OF_String* command, int32_t num_words), void* user);

// Holds the names, in one language, of an op's `function` and of its `inputs`, `outputs` and
// `attrs`. The arrays run parallel to those of the op's OF_OpInfo.
typedef struct OF_WrapperNames {
  uint32_t struct_size;
  OF_String function;
  const OF_String* inputs;
  const OF_String* outputs;
  const OF_String* attrs;
  OF_String doc;  // For Python, the function's docstring; else empty.
} OF_WrapperNames;

// Names the wrappers for a binding that makes them at run time. Calls `receive` for each op, with
// its index in OF_LibraryInfo.ops and names that are valid only during that call. `language` is
// "cc", "go", "java" or "python".
OF_EXPORT OF_Status* OF_NameWrappers(const OF_Library* library, OF_String language,
                                     void (*receive)(void* user, int32_t op,
                                                     const OF_WrapperNames* names),
                                     void* user);

// Adjusts what OF_WriteWrappers writes. Zero gives each field its default.
typedef struct OF_WrapperOptions {
  uint32_t struct_size;
  int32_t num_skipped_ops;
  const OF_String* skipped_ops;  // The ops with these names get no wrapper.
  OF_String name;        // The files' name, with no extension. The default is the plugin's name.
  OF_String name_space;  // The namespace or package, in place of the language's default.
} OF_WrapperOptions;

// Writes the library's wrappers into `folder`, as `opforge gen --lang` does. It overwrites only
// files that it generated. Only a misuse of the arguments is an OF_INVALID_ARGUMENT.
OF_EXPORT OF_Status* OF_WriteWrappers(const OF_Library* library, OF_String language,
                                      OF_String folder, const OF_WrapperOptions* options);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPFORGE_C_TOOLCHAIN_H_
