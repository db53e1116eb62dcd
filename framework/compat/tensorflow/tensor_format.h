// The order of an image's dimensions.

#ifndef OPFORGE_COMPAT_TENSOR_FORMAT_H_
#define OPFORGE_COMPAT_TENSOR_FORMAT_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "opforge/compat/node_def.h"
#include "opforge/compat/tensor.h"

namespace tensorflow {

enum TensorFormat { FORMAT_NHWC = 0, FORMAT_NCHW = 1 };

inline bool FormatFromString(std::string_view text, TensorFormat* format) {
  const bool channels_first = text == "NCHW" || text == "NCDHW";
  if (!channels_first && text != "NHWC" && text != "NDHWC") return false;
  *format = channels_first ? FORMAT_NCHW : FORMAT_NHWC;
  return true;
}
inline std::string ToString(TensorFormat format) { return format == FORMAT_NCHW ? "NCHW" : "NHWC"; }

inline int GetTensorSpatialDims(int rank, TensorFormat /*format*/) { return rank - 2; }
inline int GetTensorDimsFromSpatialDims(int count, TensorFormat /*format*/) { return count + 2; }
inline int GetTensorBatchDimIndex(int /*rank*/, TensorFormat /*format*/) { return 0; }
inline int GetTensorFeatureDimIndex(int rank, TensorFormat format) {
  return format == FORMAT_NCHW ? 1 : rank - 1;
}
inline int GetTensorSpatialDimIndex(int /*rank*/, TensorFormat format, int spatial) {
  return (format == FORMAT_NCHW ? 2 : 1) + spatial;
}

// `name` is 'N', 'C', 'H', 'W', or the digit of a spatial dimension.
inline int GetTensorDimIndex(TensorFormat format, char name, int rank) {
  if (name == 'N') return 0;
  if (name == 'C') return GetTensorFeatureDimIndex(rank, format);
  const int spatial = name == 'H' ? rank - 4 : name == 'W' ? rank - 3 : name - '0';
  if (spatial >= 0 && spatial < rank - 2) return GetTensorSpatialDimIndex(rank, format, spatial);
  throw opforge::Error(errors::InvalidArgument("rank ", rank, " has no dimension '", name, "'"));
}
template <int kSpatialDims = 2>
int GetTensorDimIndex(TensorFormat format, char name) {
  return GetTensorDimIndex(format, name, kSpatialDims + 2);
}

inline int64_t GetTensorDim(const TensorShape& shape, TensorFormat format, char name) {
  return shape.dim_size(GetTensorDimIndex(format, name, shape.dims()));
}
inline int64_t GetTensorDim(const Tensor& tensor, TensorFormat format, char name) {
  return GetTensorDim(tensor.shape(), format, name);
}
// Of a list attr such as the strides.
template <typename List>
typename List::value_type GetTensorDim(const List& list, TensorFormat format, char name) {
  return list[GetTensorDimIndex(format, name, static_cast<int>(list.size()))];
}

inline TensorShape ShapeFromFormat(TensorFormat format, int64_t batch,
                                   opforge::Span<int64_t> spatial, int64_t channels) {
  TensorShape shape(spatial);
  shape.InsertDim(0, batch);
  shape.InsertDim(GetTensorFeatureDimIndex(shape.dims() + 1, format), channels);
  return shape;
}
inline TensorShape ShapeFromFormat(TensorFormat format, int64_t batch, int64_t height,
                                   int64_t width, int64_t channels) {
  return ShapeFromFormat(format, batch, {height, width}, channels);
}

inline std::string GetConvnetDataFormatAttrString() {
  return "data_format: {'NHWC', 'NCHW'} = 'NHWC'";
}
inline std::string GetConvnet3dDataFormatAttrString() {
  return "data_format: {'NDHWC', 'NCDHW'} = 'NDHWC'";
}

}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_TENSOR_FORMAT_H_
