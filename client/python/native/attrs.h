// Attr values to and from Python's.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_ATTRS_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_ATTRS_H_

#include <vector>

#include "client/python/native/binding.h"
#include "opforge/base/attr_value.h"

namespace opforge::python {

// The attrs of one use of an op, as the C API takes them.
class Attrs {
 public:
  // Refuses a value of the wrong kind. The host checks the rest. `attr` must outlive this.
  void Add(const OF_AttrInfo& attr, nb::handle value);

  const OF_Attr* data() const { return attrs_.data(); }
  int32_t size() const { return static_cast<int32_t>(attrs_.size()); }

  // Appends bytes that are equal for two sets of one op's attrs only if their values are.
  void AppendKey(std::string* key) const;

 private:
  std::vector<OF_Attr> attrs_;
  std::vector<AttrValue> values_;
};

// An int, a float, a bool, bytes, a dtype, a shape or an array, or a list of those.
nb::object FromAttr(const OF_AttrValue& value);

// A tuple with None for each unknown size, or None if even the rank is unknown.
nb::object FromShape(const OF_Shape& shape);

}  // namespace opforge::python

#endif  // OPFORGE_CLIENT_PYTHON_NATIVE_ATTRS_H_
