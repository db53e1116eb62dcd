// What the REGISTER_ macros share: writing a statement, and exporting the manifest.

#ifndef OPFORGE_SDK_DECLARATION_H_
#define OPFORGE_SDK_DECLARATION_H_

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <type_traits>

#include "opforge/base/data_type.h"
#include "opforge/base/macros.h"
#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"
#include "opforge/sdk/manifest.h"

namespace opforge::detail {

// Declarations are written before main() or inside dlopen(), where nothing may be thrown. They are
// never freed. If memory runs out, Keep and KeepText return null and record the failure in the
// manifest.
OPFORGE_HIDDEN OPFORGE_RARE inline void* Keep(void* memory, size_t bytes) noexcept {
  void* kept = std::realloc(memory, bytes);
  if (kept == nullptr) manifest.failure = OutOfMemory();
  return kept;
}

OPFORGE_HIDDEN OPFORGE_RARE inline OF_String KeepText(OF_String text) noexcept {
  auto* kept = static_cast<char*>(Keep(nullptr, text.size + 1));
  if (kept == nullptr) return {kept, 0};
  if (text.size != 0) std::memcpy(kept, text.data, text.size);
  kept[text.size] = '\0';
  return {kept, text.size};
}

// Returns the lowest ABI level that supports the clause, so that an older host can say which level
// it lacks. This function only looks for keywords; the host parses the spec.
OPFORGE_HIDDEN OPFORGE_RARE inline uint32_t LevelOf(const OF_Clause& clause) noexcept {
  if (clause.kind == OF_CLAUSE_TYPE) return LevelOf(static_cast<int32_t>(clause.number));
  if (clause.kind == OF_CLAUSE_RANDOM || clause.kind == OF_CLAUSE_BATCHABLE) return 2;
  const char* type = clause.text.data == nullptr ? nullptr : std::strchr(clause.text.data, ':');
  if (clause.kind > OF_CLAUSE_ATTR || type == nullptr) return 1;
  if (std::strstr(type, "float8_e") != nullptr || std::strstr(type, "FLOAT8_E") != nullptr)
    return 2;
  char word[12] = "", next[2] = "";
  if (clause.kind == OF_CLAUSE_ATTR) {
    if (std::sscanf(type, ": list ( %11[a-z]", word) != 1) std::sscanf(type, ": %11[a-z]", word);
    return std::strcmp(word, "double") == 0 ? 2 : 1;
  }
  const bool has_two_words = std::sscanf(type, ": %11[a-z]%*[ \t\r\n]%1[A-Za-z]", word, next) == 2;
  return has_two_words ? 2 : 1;
}

OPFORGE_HIDDEN OPFORGE_RARE inline void AddClause(OF_Statement* statement, int32_t kind, int line,
                                                  OF_String text, int64_t number = 0) noexcept {
  auto* clauses = static_cast<OF_Clause*>(Keep(const_cast<OF_Clause*>(statement->clauses),
                                               (statement->num_clauses + 1) * sizeof(OF_Clause)));
  if (clauses == nullptr) return;
  clauses[statement->num_clauses++] = {kind, line, KeepText(text), number};
  statement->clauses = clauses;
  NeedLevel(LevelOf(clauses[statement->num_clauses - 1]));
}

// Puts a copy of `decl` on one of the manifest's lists.
template <typename Decl>
OPFORGE_HIDDEN OPFORGE_RARE bool Declare(const Decl*& list, Decl decl) noexcept {
  decl.struct_size = sizeof(Decl);
  decl.next = list;
  void* kept = Keep(nullptr, sizeof(Decl));
  if (kept != nullptr) list = static_cast<Decl*>(std::memcpy(kept, &decl, sizeof(Decl)));
  return true;
}

// Converts a context pointer to whichever subclass a callback takes. The subclass may add methods,
// but no state.
template <typename Context>
struct AsWanted {
  template <typename Wanted, typename = std::enable_if_t<std::is_base_of_v<Context, Wanted>>>
  operator Wanted*() const {
    return static_cast<Wanted*>(context);
  }
  Context* context;
};

template <typename Function, typename Context>
auto CallWith(Function& function, Context* context, int /*preferred*/)
    -> decltype(function(context)) {
  return function(context);
}

template <typename Function, typename Context>
auto CallWith(Function& function, Context* context, long /*otherwise*/) {
  return function(AsWanted<Context>{context});
}

}  // namespace opforge::detail

extern "C" __attribute__((used, visibility("default"))) inline const OF_Manifest*
OF_PluginManifest() {
  return &opforge::detail::manifest;
}

// The start of a statement at namespace scope that runs when its binary is loaded.
#define OPFORGE_AT_LOAD \
  [[maybe_unused]] static const bool OPFORGE_CONCAT(opforge_at_load_, __COUNTER__) =

#endif  // OPFORGE_SDK_DECLARATION_H_
