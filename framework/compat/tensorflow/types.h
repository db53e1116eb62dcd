// Element types and their names, and the names of devices.

#ifndef OPFORGE_COMPAT_TYPES_H_
#define OPFORGE_COMPAT_TYPES_H_

#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>

#include "opforge/compat/containers.h"
#include "opforge/compat/eigen.h"
#include "opforge/compat/text.h"

namespace tensorflow {

namespace gtl {

template <typename T>
using ArraySlice = ::opforge::compat::Slice<const T>;
template <typename T>
using MutableArraySlice = ::opforge::compat::Slice<T>;
using ::opforge::compat::InlinedVector;

}  // namespace gtl

using ::opforge::complex128;
using ::opforge::complex64;
using ::opforge::int16;
using ::opforge::int32;
using ::opforge::int64;
using ::opforge::int8;
using ::opforge::string;
using ::opforge::tstring;
using ::opforge::uint16;
using ::opforge::uint32;
using ::opforge::uint64;
using ::opforge::uint8;
using bfloat16 = Eigen::bfloat16;

inline constexpr int8 kint8min = INT8_MIN;
inline constexpr int8 kint8max = INT8_MAX;
inline constexpr uint8 kuint8max = UINT8_MAX;
inline constexpr int16 kint16min = INT16_MIN;
inline constexpr int16 kint16max = INT16_MAX;
inline constexpr uint16 kuint16max = UINT16_MAX;
inline constexpr int32 kint32min = INT32_MIN;
inline constexpr int32 kint32max = INT32_MAX;
inline constexpr uint32 kuint32max = UINT32_MAX;
inline constexpr int64 kint64min = INT64_MIN;
inline constexpr int64 kint64max = INT64_MAX;
inline constexpr uint64 kuint64max = UINT64_MAX;

using ::opforge::DataType;
using ::opforge::DataTypeIsComplex;
using ::opforge::DataTypeIsFloating;
using ::opforge::DataTypeIsInteger;
using ::opforge::DataTypeIsSigned;
using ::opforge::DataTypeIsUnsigned;
using ::opforge::DataTypeSize;
using ::opforge::DataTypeString;
using ::opforge::DataTypeToEnum;

using ::opforge::DT_INVALID;
#define OPFORGE_USING(NAME, name, kind, Part) using ::opforge::DT_##NAME;
OPFORGE_FOR_EACH_DATA_TYPE(OPFORGE_USING)
#undef OPFORGE_USING

using DataTypeVector = gtl::InlinedVector<DataType, 4>;
using DataTypeSlice = gtl::ArraySlice<DataType>;

template <DataType kType>
struct EnumToDataType;

#define OPFORGE_DEFINE_ELEMENT(dtype, Element) \
  template <>                                  \
  struct EnumToDataType<dtype> {               \
    using Type = Element;                      \
  };
OPFORGE_DEFINE_ELEMENT(DT_BFLOAT16, bfloat16)
OPFORGE_DEFINE_ELEMENT(DT_BOOL, bool)
OPFORGE_DEFINE_ELEMENT(DT_COMPLEX128, complex128)
OPFORGE_DEFINE_ELEMENT(DT_COMPLEX64, complex64)
OPFORGE_DEFINE_ELEMENT(DT_DOUBLE, double)
OPFORGE_DEFINE_ELEMENT(DT_FLOAT, float)
OPFORGE_DEFINE_ELEMENT(DT_HALF, Eigen::half)
OPFORGE_DEFINE_ELEMENT(DT_INT16, int16)
OPFORGE_DEFINE_ELEMENT(DT_INT32, int32)
OPFORGE_DEFINE_ELEMENT(DT_INT64, int64)
OPFORGE_DEFINE_ELEMENT(DT_INT8, int8)
OPFORGE_DEFINE_ELEMENT(DT_STRING, tstring)
OPFORGE_DEFINE_ELEMENT(DT_UINT16, uint16)
OPFORGE_DEFINE_ELEMENT(DT_UINT32, uint32)
OPFORGE_DEFINE_ELEMENT(DT_UINT64, uint64)
OPFORGE_DEFINE_ELEMENT(DT_UINT8, uint8)
#undef OPFORGE_DEFINE_ELEMENT

// As in "DT_FLOAT".
inline string DataType_Name(DataType dtype) {
  return "DT_" + ::opforge::compat::AsciiStrToUpper(DataTypeString(dtype));
}
inline string DataTypeSliceString(DataTypeSlice dtypes) { return ::opforge::StrJoin(dtypes, ", "); }
inline string DataTypeVectorString(DataTypeSlice dtypes) { return DataTypeSliceString(dtypes); }
constexpr bool DataTypeCanUseMemcpy(DataType dtype) { return DataTypeSize(dtype) != 0; }

// The type of a Ref argument is that of its elements.
constexpr DataType BaseType(DataType dtype) { return dtype; }
constexpr DataType MakeRefType(DataType dtype) { return dtype; }
constexpr DataType RemoveRefType(DataType dtype) { return dtype; }

using ::opforge::DEVICE_CPU;
using ::opforge::DEVICE_DEFAULT;
using ::opforge::DEVICE_GPU;

}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_TYPES_H_
