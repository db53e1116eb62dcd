// The notes by which a node gets a SavedModel's variable, when its custom op takes the handle.
// framework/compat/tensorflow/resources.h reads them, so their names never change.

#ifndef OPFORGE_RUNTIME_FILES_LENT_VARIABLES_H_
#define OPFORGE_RUNTIME_FILES_LENT_VARIABLES_H_

namespace opforge::runtime {

// The prefix of the note, named "_variable/NAME", that holds the variable's value.
inline constexpr char kLentVariableNote[] = "_variable/";
// This note lists those of the node's variables that its kernel must not change, because other
// nodes read another copy.
inline constexpr char kReadOnlyVariablesNote[] = "_read_only_variables";

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_LENT_VARIABLES_H_
