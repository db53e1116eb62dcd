// OpDef: an op's interface, as parsed from its declaration.

#ifndef OPFORGE_FRAMEWORK_HOST_SPEC_OP_DEF_H_
#define OPFORGE_FRAMEWORK_HOST_SPEC_OP_DEF_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "opforge/base/attr_value.h"
#include "opforge/base/data_type.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

struct SourceLocation {
  std::string file;
  int line = 0;

  std::string DebugString() const { return StrCat(file, ":", line); }
};

struct AttrDef {
  std::string name;
  int32_t kind = 0;  // One of OF_ATTR_*.
  bool is_list = false;
  // The minimum of an int's value, or of a list's length. An attr that gives the length of a list
  // argument has a minimum of 1, unless its spec says otherwise.
  std::optional<int64_t> minimum;
  AttrValue allowed;        // A list of types or of strings; holds nothing if any value will do.
  AttrValue default_value;  // Holds nothing if there is no default.
  bool inferred = false;    // Whether the inputs' types or lengths decide it.
  std::string spec;         // As written.
  std::string doc;
};

// One dimension in an argument's spec, or a part of one.
struct DimExpr {
  enum Kind {
    kLiteral,        // `value`
    kName,           // OpDef::dim_names[value]
    kAttr,           // OpDef::attrs[value], an int
    kEllipsis,       // "...": the same dimensions wherever it stands in one op
    kDataDependent,  // "?"
    kOperation,      // OF_DIM_ADD, _SUBTRACT, _MULTIPLY or _DIVIDE in `value`, on two operands
  };
  Kind kind = kLiteral;
  int64_t value = 0;
  std::vector<DimExpr> operands;
};

// An input or an output. The attr fields are indices into OpDef::attrs, or -1. Exactly one of
// `type`, `type_attr` and `type_list_attr` is set.
struct ArgDef {
  std::string name;
  DataType type = DT_INVALID;
  int type_attr = -1;
  int type_list_attr = -1;
  int length_attr = -1;  // The N of "N * T".
  bool is_ref = false;
  bool is_optional = false;  // It has one tensor or none.
  bool is_mutable =
      false;  // An input that the kernel changes, or the output that is its new value.
  bool is_strided = false;
  int mutated_input = -1;  // For a mutable input's new value, the index into OpDef::inputs.
  // For a list, these are the dimensions of each tensor. An input's dimensions have no arithmetic,
  // and a "?" in them matches any size.
  std::optional<std::vector<DimExpr>> dims;
  std::string dims_text;  // As in "[B, N, 3]".
  std::string spec;       // As written.
  std::string doc;

  bool is_list() const { return length_attr >= 0 || type_list_attr >= 0; }
};

struct OpDef {
  std::string name;  // With the prefix that its library was loaded under, as in "v2>ZeroOut".
  SourceLocation source;
  std::vector<ArgDef> inputs;
  std::vector<ArgDef> outputs;  // The declared outputs, then one for each mutable input.
  std::vector<AttrDef> attrs;
  std::vector<std::string> dim_names;  // Each is set by an input.
  bool has_dims = false;               // Whether any argument has dimensions in its spec.
  bool is_stateful = false;
  bool is_random = false;
  bool is_batchable = false;
  bool is_from_function = false;  // All the kernels in its library come from REGISTER_FUNCTION.
  uint32_t abi_level = 1;         // The lowest level that supports the whole declaration.
  std::string summary;
  std::string description;
  std::optional<std::string> deprecation;  // The explanation.
  int64_t deprecated_since = 0;
  OF_Status* (*infer_shapes)(void* user, OF_ShapeFrame* frame) = nullptr;
  void* infer_shapes_user = nullptr;

  // An index into `attrs`, or -1.
  int FindAttr(std::string_view attr_name) const {
    for (size_t i = 0; i < attrs.size(); ++i) {
      if (attrs[i].name == attr_name) return static_cast<int>(i);
    }
    return -1;
  }
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_SPEC_OP_DEF_H_
