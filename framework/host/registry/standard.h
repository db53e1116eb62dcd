// What sets the standard ops apart from a plugin's.
//
// A plugin may define an op whose name a later release gives to a standard op. The plugin must
// still load, so its op takes the name, and the standard op is known by its alias meanwhile.

#ifndef OPFORGE_FRAMEWORK_HOST_REGISTRY_STANDARD_H_
#define OPFORGE_FRAMEWORK_HOST_REGISTRY_STANDARD_H_

#include <string>
#include <string_view>

#include "framework/host/registry/op.h"

namespace opforge::host {

// The `path` of the standard ops' library.
inline constexpr std::string_view kStandardPath = "<standard ops>";

inline bool IsStandard(const Library& library) { return library.path == kStandardPath; }

// Returns whether `op` is a standard op that the first release lacked. Such an op gives up its name
// to a plugin's op.
bool GivesWay(const Library& library, std::string_view op);
inline bool GivesWay(const Op& op) { return GivesWay(*op.definition.library, op.def().name); }

// Returns the name that finds a standard op whatever is loaded, as in "OpForge>Relu6".
std::string AliasOf(std::string_view name);
// Returns the name that an alias stands for, and any other name as it is.
std::string_view WithoutAlias(std::string_view name);

// Returns the name by which generated code adds an op of this library.
std::string SureName(const Library& library, const OpDef& op);

// Moves the ops that only sessions use from the standard library to its `for_sessions`.
void SetAsideSessionOps(Library* standard);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_REGISTRY_STANDARD_H_
