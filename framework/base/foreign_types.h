// What other libraries and file formats call each element type.

#ifndef OPFORGE_BASE_FOREIGN_TYPES_H_
#define OPFORGE_BASE_FOREIGN_TYPES_H_

#include <cstdint>
#include <iterator>
#include <string_view>

#include "opforge/base/data_type.h"

namespace opforge::detail {

// Empty text, or a number of 0, means that the library or the format has no such type.
struct ForeignType {
  DataType dtype;
  std::string_view numpy;  // It is also the name in PyTorch and JAX.
  std::string_view npy;    // The code in a .npy file.
  std::string_view safetensors;
  std::string_view proto_field;  // The field of TensorFlow's TensorProto for the elements.
  int32_t onnx;                  // In TensorProto.DataType, if ONNX Runtime has such tensors.
  int32_t xla;                   // In XLA_FFI_DataType.
  int32_t dlpack;                // One more than the DLDataTypeCode.
};

// The more usual types come first.
// clang-format off
inline constexpr ForeignType kForeignTypes[] = {
    {DT_FLOAT,      "float32",    "f4",  "F32",  "float_val",     1, 11, 3},
    {DT_DOUBLE,     "float64",    "f8",  "F64",  "double_val",   11, 12, 3},
    {DT_INT32,      "int32",      "i4",  "I32",  "int_val",       6,  4, 1},
    {DT_INT64,      "int64",      "i8",  "I64",  "int64_val",     7,  5, 1},
    {DT_HALF,       "float16",    "f2",  "F16",  "half_val",     10, 10, 3},
    {DT_BFLOAT16,   "bfloat16",   "",    "BF16", "half_val",     16, 16, 5},
    {DT_INT16,      "int16",      "i2",  "I16",  "int_val",       5,  3, 1},
    {DT_INT8,       "int8",       "i1",  "I8",   "int_val",       3,  2, 1},
    {DT_UINT8,      "uint8",      "u1",  "U8",   "int_val",       2,  6, 2},
    {DT_UINT16,     "uint16",     "u2",  "U16",  "int_val",       4,  7, 2},
    {DT_UINT32,     "uint32",     "u4",  "U32",  "uint32_val",   12,  8, 2},
    {DT_UINT64,     "uint64",     "u8",  "U64",  "uint64_val",   13,  9, 2},
    {DT_COMPLEX64,  "complex64",  "c8",  "C64",  "scomplex_val",  0, 15, 6},
    {DT_COMPLEX128, "complex128", "c16", "",     "dcomplex_val",  0, 18, 6},
    {DT_BOOL,       "bool",       "b1",  "BOOL", "bool_val",      9,  1, 7},
    {DT_FLOAT8_E4M3FN, "float8_e4m3fn", "", "F8_E4M3", "float8_val", 17, 20, 11},
    {DT_FLOAT8_E5M2,   "float8_e5m2",   "", "F8_E5M2", "float8_val", 19, 19, 13},
    {DT_STRING,     "string",     "",    "",     "string_val",    8,  0, 0},
    {DT_RESOURCE,   "resource",   "",    "",     "string_val",    0,  0, 0}};
// clang-format on
static_assert(std::size(kForeignTypes) == std::size(kAllDataTypes), "Each type needs a row.");

// Returns the type's row. For DT_INVALID, the row has no names.
constexpr ForeignType ForeignNamesOf(DataType dtype) {
  for (const ForeignType& row : kForeignTypes) {
    if (row.dtype == dtype) return row;
  }
  return {DT_INVALID, "invalid", "", "", "", 0, 0, 0};
}

// The type that has this name in a column, as in FromForeign(&ForeignType::npy, "f4"), or else
// DT_INVALID.
template <typename Column, typename Name>
constexpr DataType FromForeign(Column ForeignType::*column, const Name& name) {
  for (const ForeignType& row : kForeignTypes) {
    if (row.*column != Column() && row.*column == name) return row.dtype;
  }
  return DT_INVALID;
}

// Returns the type with this name in specs or in NumPy, as in "float" or "float32", or DT_INVALID.
constexpr DataType TypeNamed(std::string_view name) {
  for (const DataType dtype : kAllDataTypes) {
    if (name == RowOf(dtype).name) return dtype;
  }
  return FromForeign(&ForeignType::numpy, name);
}

}  // namespace opforge::detail

#endif  // OPFORGE_BASE_FOREIGN_TYPES_H_
