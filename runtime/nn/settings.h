// Settings: the checked attrs of a built-in layer or optimizer.

#ifndef OPFORGE_RUNTIME_NN_SETTINGS_H_
#define OPFORGE_RUNTIME_NN_SETTINGS_H_

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "framework/host/bound_op.h"
#include "framework/host/spec/suggest.h"
#include "opforge/base/attr_value.h"
#include "opforge/base/errors.h"
#include "opforge/base/exception.h"

namespace opforge::runtime::nn {

class Settings {
 public:
  // Checks `given` against attr specs, just as an op's attrs are checked. Throws an Error.
  Settings(std::string_view kind, Span<const char*> specs, AttrList given);

  // Each name must be in the specs.
  const AttrValue& operator[](std::string_view name) const { return *bound_->FindAttr(name); }
  int64_t Int(std::string_view name) const { return (*this)[name].ints()[0]; }
  float Float(std::string_view name) const { return (*this)[name].floats()[0]; }
  bool Bool(std::string_view name) const { return (*this)[name].bools()[0] != 0; }

 private:
  std::shared_ptr<const host::BoundOp> bound_;
};

// The row of a table that has this `name`. Throws an Error that lists the names.
template <typename Row>
const Row& FindKind(std::string_view what, std::string_view kind, const std::vector<Row>& table) {
  std::vector<std::string_view> names;
  for (const Row& row : table) {
    if (row.name == kind) return row;
    names.push_back(row.name);
  }
  throw Error(errors::NotFound("there is no ", what, " of kind '", kind, "'.",
                               host::Suggest(kind, names),
                               " The kinds are: ", StrJoin(names, ", ")));
}

}  // namespace opforge::runtime::nn

#endif  // OPFORGE_RUNTIME_NN_SETTINGS_H_
