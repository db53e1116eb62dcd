// Conversions between attr values and Python values.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_ATTRS_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_ATTRS_H_

#include "client/python/native/binding.h"
#include "opforge/base/attr_value.h"

namespace opforge::python {

// Converts a Python value to an attr of `kind`, an OF_ATTR_* value. Refuses a value of another
// kind; the host checks the rest.
AttrValue ReadAttr(int32_t kind, bool is_list, nb::handle value);
inline AttrValue ReadAttr(const OF_AttrInfo& attr, nb::handle value) {
  return ReadAttr(attr.kind, attr.is_list != 0, value);
}

// Takes None, or a sequence of sizes with None for each unknown size.
PartialTensorShape ReadShape(nb::handle value);

// Returns an int, a float, a bool, bytes, a dtype, a shape or an array, or a list of such values.
nb::object FromAttr(const OF_AttrValue& value);

// A tuple with None for each unknown size, or None if even the rank is unknown.
nb::object FromShape(const OF_Shape& shape);

}  // namespace opforge::python

#endif  // OPFORGE_CLIENT_PYTHON_NATIVE_ATTRS_H_
