// The ways to spell a name. They take ASCII, and do not depend on the locale.

#ifndef OPFORGE_TOOLCHAIN_WRAPPERS_SPELLING_H_
#define OPFORGE_TOOLCHAIN_WRAPPERS_SPELLING_H_

#include <string>
#include <string_view>

namespace opforge::toolchain {

// As TensorFlow's Python names: MatMul -> mat_mul, Conv2D -> conv2d, LRNGrad -> lrn_grad,
// Demo>RowCenter -> demo_row_center.
std::string SnakeCase(std::string_view name);

// Demo>RowCenter -> DemoRowCenter, transpose_a -> TransposeA, Conv2D -> Conv2D.
std::string UpperCamelCase(std::string_view name);

// Demo>RowCenter -> demoRowCenter, transpose_a -> transposeA, LRNGrad -> lrnGrad.
std::string LowerCamelCase(std::string_view name);

// For any text: my-op.so -> MY_OP_SO.
std::string MacroCase(std::string_view text);

// Whether it is a letter or an underscore, followed by any of those and digits.
bool IsIdentifier(std::string_view text);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_WRAPPERS_SPELLING_H_
