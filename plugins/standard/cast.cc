// Cast: converts elements from one type to another.

#include "plugins/standard/cast.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "plugins/standard/broadcast.h"
#include "plugins/standard/complex_types.h"

namespace opforge::standard {
namespace {

using Castable = Numbers::With<bool, float8_e4m3fn, float8_e5m2>;

template <typename T>
constexpr bool kIsComplex = DataTypeIsComplex(DataTypeToEnum<T>::value);

template <typename To, typename From>
To ConvertElement(From x) {
  if constexpr (!std::is_arithmetic_v<From> && !kIsComplex<From>) {
    return ConvertElement<To>(static_cast<float>(x));
  } else if constexpr (std::is_same_v<To, bool>) {
    return x != From();
  } else if constexpr (kIsComplex<From> && !kIsComplex<To>) {
    return ConvertElement<To>(x.real());
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    // The largest value may round up to a power of two, and all below that fit.
    constexpr To kLowest = std::numeric_limits<To>::min(),
                 kLargest = std::numeric_limits<To>::max();
    if (x >= static_cast<From>(kLargest)) return kLargest;
    return x > static_cast<From>(kLowest) ? static_cast<To>(x) : std::isnan(x) ? 0 : kLowest;
  } else {
    return static_cast<To>(x);
  }
}

template <typename To, typename From>
void ConvertTile(const Tile& tile) {
  To* y = tile.Row<To>(0, 0);
  const From* x = tile.Row<From>(1, 0);
  const int64_t count = tile.columns.size;
  // The conversion to float is the one that a model's input goes through.
  if constexpr (std::is_same_v<To, float>) {
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) y[i] = ConvertElement<To>(x[i]);
  } else {
    for (int64_t i = 0; i < count; ++i) y[i] = ConvertElement<To>(x[i]);
  }
}

TileLoop ConvertLoop(DataType from_type, DataType to_type) {
  TileLoop loop = {nullptr, 1};
  Castable::Visit(from_type, [&](auto from) {
    Castable::Visit(to_type,
                    [&](auto to) { loop.run = &ConvertTile<decltype(to), decltype(from)>; });
  });
  return loop;
}

// The bits in the significand, or in that of each part; 0 for a type that has none.
int Precision(DataType dtype) {
  switch (dtype) {
    case DT_FLOAT8_E5M2:
      return 3;
    case DT_FLOAT8_E4M3FN:
      return 4;
    case DT_BFLOAT16:
      return 8;
    case DT_HALF:
      return 11;
    case DT_FLOAT:
    case DT_COMPLEX64:
      return 24;
    case DT_DOUBLE:
    case DT_COMPLEX128:
      return 53;
    default:
      return 0;
  }
}

// Copies `from` with each number rounded towards zero to this many bits.
template <typename Part>
void KeepLeadingBits(const Tensor& from, int bits, Tensor* to) {
  const auto* x = static_cast<const Part*>(from.data());
  auto* y = static_cast<Part*>(to->data());
  for (size_t i = 0; i < from.TotalBytes() / sizeof(Part); ++i) {
    int exponent = 0;
    const Part leading = std::trunc(std::ldexp(std::frexp(x[i], &exponent), bits));
    y[i] = std::isfinite(x[i]) ? std::ldexp(leading, exponent - bits) : x[i];
  }
}

REGISTER_OP("Cast")
    .Input("x: SrcT")
    .Output("y: DstT")
    .Attr("SrcT: {numbertype, bool, float8_e4m3fn, float8_e5m2}")
    .Attr("DstT: {numbertype, bool, float8_e4m3fn, float8_e5m2}")
    .Attr("Truncate: bool = false")
    .SetShapeFn(shape_inference::UnchangedShape)
    .Doc(R"doc(
Converts each element to another type.

A floating-point number becomes an integer by rounding towards zero; one that is out of range gives
the nearest integer of the type, and NaN gives 0. An integer that is out of range wraps round. A
complex number loses its imaginary part. All but zero is true. A number that is too large for
float8_e4m3fn, which has no infinity, becomes NaN.

Truncate: Whether 32-bit and 64-bit floating-point numbers round towards zero, not to the nearest,
  when they lose precision.
)doc");

class CastOp : public OpKernel {
 public:
  explicit CastOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("Truncate", &truncate_));
    truncate_ &= to_bits_ != 0 && to_bits_ < from_bits_ && from_bits_ >= Precision(DT_FLOAT);
  }

  void Compute(OpKernelContext* context) override {
    const Tensor& x = context->input(0);
    if (x.dtype() == output_type(0)) return context->set_output(0, x);
    Tensor* y = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, x.shape(), &y));
    if (!truncate_) return ConvertInto(context, x, *y);
    const bool single = from_bits_ == Precision(DT_FLOAT);
    for (int64_t begin = 0; begin < x.NumElements(); begin += kMostWidened) {
      const int64_t count = std::min(kMostWidened, x.NumElements() - begin);
      Tensor truncated;
      OP_REQUIRES_OK(context, context->allocate_temp(x.dtype(), {count}, &truncated));
      (single ? KeepLeadingBits<float> : KeepLeadingBits<double>)(FlatSlice(x, begin, count),
                                                                  to_bits_, &truncated);
      ConvertInto(context, truncated, FlatSlice(*y, begin, count));
    }
  }

 private:
  const int from_bits_ = Precision(input_type(0));
  const int to_bits_ = Precision(output_type(0));
  bool truncate_ = false;
};

REGISTER_KERNEL_BUILDER(Name("Cast").Device(DEVICE_CPU).WritesAllOutputs(), CastOp);

}  // namespace

Status Convert(OpKernelContext* context, const Tensor& from, DataType dtype, Tensor* to) {
  if (from.dtype() == dtype) {
    *to = from;
    return OkStatus();
  }
  OPFORGE_RETURN_IF_ERROR(context->allocate_temp(dtype, from.shape(), to));
  ConvertInto(context, from, *to);
  return OkStatus();
}

void ConvertInto(OpKernelContext* context, const Tensor& from, Tensor to) {
  MapElements(context, ConvertLoop(from.dtype(), to.dtype()), {&from}, &to);
}

}  // namespace opforge::standard
