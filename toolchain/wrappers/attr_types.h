// The type of one element of an attr in each language that has wrappers.

#ifndef OPFORGE_TOOLCHAIN_WRAPPERS_ATTR_TYPES_H_
#define OPFORGE_TOOLCHAIN_WRAPPERS_ATTR_TYPES_H_

#include <iterator>
#include <string_view>

#include "framework/host/registry/op.h"
#include "opforge/base/attr_kind.h"

namespace opforge::toolchain {

struct AttrTypes {
  std::string_view cc, go, java;
};

inline const AttrTypes& TypesOf(const host::AttrDef& attr) {
  static constexpr AttrTypes kByKind[] = {
      {},
      {"::opforge::int64", "int64", "long"},
      {"float", "float32", "float"},
      {"bool", "bool", "boolean"},
      {"::std::string", "string", "String"},
      {"::opforge::DataType", "opforge.DataType", "DataType"},
      {"::opforge::PartialTensorShape", "opforge.Shape", "Shape"},
      {"::opforge::Tensor", "*opforge.Tensor", "Tensor"},
      {"double", "float64", "double"}};
  static_assert(std::size(kByKind) == std::size(detail::kAttrKindNames), "Each kind needs a row.");
  return kByKind[detail::ToAttrKind(attr.kind)];
}

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_WRAPPERS_ATTR_TYPES_H_
