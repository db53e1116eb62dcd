// The table of tensor operations. Each row gives both a method, as in x.sum(0), and a function, as
// in at::sum(x, 0). libopforge_aten.a defines the methods, and the other forms call those.

#ifndef OPFORGE_COMPAT_TORCH_OPERATIONS_H_
#define OPFORGE_COMPAT_TORCH_OPERATIONS_H_

// clang-format off

// Functions of one operand. Each also has an in-place form, as in x.exp_(), and an `_out` form.
#define OPFORGE_FOR_EACH_UNARY(X) \
  X(abs) X(acos) X(asin) X(atan) X(bitwise_not) X(ceil) X(cos) X(cosh) X(erf) X(erfc) X(exp) \
  X(exp2) X(expm1) X(floor) X(frac) X(isfinite) X(isinf) X(isnan) X(lgamma) X(log) X(log10) \
  X(log1p) X(log2) X(logical_not) X(neg) X(reciprocal) X(relu) X(round) X(rsqrt) X(sigmoid) \
  X(sign) X(silu) X(sin) X(sinh) X(sqrt) X(square) X(tan) X(tanh) X(trunc)

// Functions of two operands, which broadcast. Each also has an in-place form and an `_out` form.
#define OPFORGE_FOR_EACH_BINARY(X) \
  X(atan2) X(bitwise_and) X(bitwise_left_shift) X(bitwise_or) X(bitwise_right_shift) \
  X(bitwise_xor) X(clamp_max) X(clamp_min) X(div) X(eq) X(floor_divide) X(fmod) X(ge) X(gt) \
  X(le) X(logical_and) X(logical_or) X(logical_xor) X(lt) X(maximum) X(minimum) X(mul) X(ne) \
  X(pow) X(remainder) X(true_divide)

// Other functions that have in-place and `_out` forms. A row gives the name, the parameters after
// `self`, and the names of those parameters.
#define OPFORGE_FOR_EACH_UPDATE(X) \
  X(add, (Operand other, Scalar alpha = 1), (other, alpha)) \
  X(addcdiv, (In a, In b, Scalar value = 1), (a, b, value)) \
  X(addcmul, (In a, In b, Scalar value = 1), (a, b, value)) \
  X(addmm, (In a, In b, Scalar beta = 1, Scalar alpha = 1), (a, b, beta, alpha)) \
  X(addmv, (In a, In b, Scalar beta = 1, Scalar alpha = 1), (a, b, beta, alpha)) \
  X(baddbmm, (In a, In b, Scalar beta = 1, Scalar alpha = 1), (a, b, beta, alpha)) \
  X(clamp, (Operand low, Operand high = {}), (low, high)) \
  X(clip, (Operand low, Operand high = {}), (low, high)) \
  X(cumprod, (int64_t dim, MaybeType type = {}), (dim, type)) \
  X(cumsum, (int64_t dim, MaybeType type = {}), (dim, type)) \
  X(div, (Operand other, optional<string_view> rounding), (other, rounding)) \
  X(elu, (Scalar alpha = 1), (alpha)) \
  X(index_add, (int64_t dim, In index, In source, Scalar alpha = 1), \
    (dim, index, source, alpha)) \
  X(index_copy, (int64_t dim, In index, In source), (dim, index, source)) \
  X(index_fill, (int64_t dim, In index, Operand value), (dim, index, value)) \
  X(leaky_relu, (Scalar slope = 0.01), (slope)) \
  X(lerp, (In end, Operand weight), (end, weight)) \
  X(masked_fill, (In mask, Operand value), (mask, value)) \
  X(masked_scatter, (In mask, In source), (mask, source)) \
  X(scatter, (int64_t dim, In index, Operand source), (dim, index, source)) \
  X(scatter_add, (int64_t dim, In index, In source), (dim, index, source)) \
  X(sub, (Operand other, Scalar alpha = 1), (other, alpha)) \
  X(tril, (int64_t diagonal = 0), (diagonal)) \
  X(triu, (int64_t diagonal = 0), (diagonal))

// Functions that return a view of `self`, or `self` itself if nothing has to change.
#define OPFORGE_FOR_EACH_VIEW(X) \
  X(Tensor, as_strided, (IntArrayRef sizes, IntArrayRef strides, optional<int64_t> offset = {}), \
    (sizes, strides, offset)) \
  X(Tensors, chunk, (int64_t count, int64_t dim = 0), (count, dim)) \
  X(Tensor, contiguous, (MemoryFormat format = MemoryFormat::Contiguous), (format)) \
  X(Tensor, detach, (), ()) \
  X(Tensor, diagonal, (int64_t offset = 0, int64_t a = 0, int64_t b = 1), (offset, a, b)) \
  X(Tensor, expand, (IntArrayRef sizes), (sizes)) \
  X(Tensor, expand_as, (In other), (other)) \
  X(Tensor, flatten, (int64_t first = 0, int64_t last = -1), (first, last)) \
  X(Tensor, mT, (), ()) \
  X(Tensor, movedim, (int64_t from, int64_t to), (from, to)) \
  X(Tensor, narrow, (int64_t dim, int64_t start, int64_t length), (dim, start, length)) \
  X(Tensor, permute, (IntArrayRef dims), (dims)) \
  X(Tensor, reshape, (IntArrayRef sizes), (sizes)) \
  X(Tensor, reshape_as, (In other), (other)) \
  X(Tensor, select, (int64_t dim, int64_t index), (dim, index)) \
  X(Tensor, slice, (int64_t dim = 0, optional<int64_t> start = {}, optional<int64_t> end = {}, \
    int64_t step = 1), \
    (dim, start, end, step)) \
  X(Tensors, split, (int64_t size, int64_t dim = 0), (size, dim)) \
  X(Tensors, split, (IntArrayRef sizes, int64_t dim = 0), (sizes, dim)) \
  X(Tensors, split_with_sizes, (IntArrayRef sizes, int64_t dim = 0), (sizes, dim)) \
  X(Tensor, squeeze, (), ()) \
  X(Tensor, squeeze, (int64_t dim), (dim)) \
  X(Tensor, swapaxes, (int64_t a, int64_t b), (a, b)) \
  X(Tensor, t, (), ()) \
  X(Tensor, transpose, (int64_t a, int64_t b), (a, b)) \
  X(Tensors, unbind, (int64_t dim = 0), (dim)) \
  X(Tensor, unflatten, (int64_t dim, IntArrayRef sizes), (dim, sizes)) \
  X(Tensor, unfold, (int64_t dim, int64_t size, int64_t step), (dim, size, step)) \
  X(Tensor, unsqueeze, (int64_t dim), (dim)) \
  X(Tensor, view, (IntArrayRef sizes), (sizes)) \
  X(Tensor, view, (ScalarType type), (type)) \
  X(Tensor, view_as, (In other), (other))

// Functions that return one new tensor. Each also has a form with `_out`.
#define OPFORGE_FOR_EACH_NEW(X) \
  X(all, (), ()) \
  X(all, (int64_t dim, bool keep = false), (dim, keep)) \
  X(amax, (IntArrayRef dims = {}, bool keep = false), (dims, keep)) \
  X(amin, (IntArrayRef dims = {}, bool keep = false), (dims, keep)) \
  X(any, (), ()) \
  X(any, (int64_t dim, bool keep = false), (dim, keep)) \
  X(argmax, (optional<int64_t> dim = {}, bool keep = false), (dim, keep)) \
  X(argmin, (optional<int64_t> dim = {}, bool keep = false), (dim, keep)) \
  X(argsort, (int64_t dim = -1, bool descending = false), (dim, descending)) \
  X(argsort, (bool stable, int64_t dim, bool descending), (stable, dim, descending)) \
  X(bernoulli, (), ()) \
  X(bincount, (const optional<Tensor>& weights = {}, int64_t least = 0), (weights, least)) \
  X(bmm, (In other), (other)) \
  X(clone, (optional<MemoryFormat> format = {}), (format)) \
  X(conj, (), ()) \
  X(constant_pad_nd, (IntArrayRef widths, Scalar value = 0), (widths, value)) \
  X(count_nonzero, (), ()) \
  X(cross, (In other, optional<int64_t> dim = {}), (other, dim)) \
  X(diag, (int64_t offset = 0), (offset)) \
  X(dot, (In other), (other)) \
  X(flip, (IntArrayRef dims), (dims)) \
  X(frobenius_norm, (IntArrayRef dims = {}, bool keep = false), (dims, keep)) \
  X(gather, (int64_t dim, In index, bool sparse_grad = false), (dim, index, sparse_grad)) \
  X(gelu, (string_view approximation = "none"), (approximation)) \
  X(index_select, (int64_t dim, In index), (dim, index)) \
  X(log_softmax, (int64_t dim, MaybeType type = {}), (dim, type)) \
  X(logsumexp, (IntArrayRef dims, bool keep = false), (dims, keep)) \
  X(masked_select, (In mask), (mask)) \
  X(matmul, (In other), (other)) \
  X(max, (), ()) \
  X(max, (In other), (other)) \
  X(mean, (MaybeType type = {}), (type)) \
  X(mean, (IntArrayRef dims, bool keep = false, MaybeType type = {}), (dims, keep, type)) \
  X(min, (), ()) \
  X(min, (In other), (other)) \
  X(mm, (In other), (other)) \
  X(mv, (In other), (other)) \
  X(nonzero, (), ()) \
  X(norm, (Scalar p = 2, IntArrayRef dims = {}, bool keep = false), (p, dims, keep)) \
  X(one_hot, (int64_t count = -1), (count)) \
  X(outer, (In other), (other)) \
  X(prod, (MaybeType type = {}), (type)) \
  X(prod, (int64_t dim, bool keep = false, MaybeType type = {}), (dim, keep, type)) \
  X(repeat, (IntArrayRef counts), (counts)) \
  X(repeat_interleave, (Operand counts, optional<int64_t> dim = {}), (counts, dim)) \
  X(roll, (IntArrayRef shifts, IntArrayRef dims = {}), (shifts, dims)) \
  X(searchsorted, (In values, bool as_int32 = false, bool right = false), \
    (values, as_int32, right)) \
  X(softmax, (int64_t dim, MaybeType type = {}), (dim, type)) \
  X(softplus, (Scalar beta = 1, Scalar threshold = 20), (beta, threshold)) \
  X(sum, (MaybeType type = {}), (type)) \
  X(sum, (IntArrayRef dims, bool keep = false, MaybeType type = {}), (dims, keep, type)) \
  X(sum_to_size, (IntArrayRef sizes), (sizes)) \
  X(take, (In index), (index)) \
  X(var, (bool unbiased = true), (unbiased)) \
  X(var, (int dim), (dim)) \
  X(var, (IntArrayRef dims, bool unbiased, bool keep = false), (dims, unbiased, keep))

// Functions that return values and their indices. The form with `_out` takes a tensor for each.
#define OPFORGE_FOR_EACH_PAIR(X) \
  X(max, (int64_t dim, bool keep = false), (dim, keep)) \
  X(min, (int64_t dim, bool keep = false), (dim, keep)) \
  X(sort, (int64_t dim = -1, bool descending = false), (dim, descending)) \
  X(sort, (optional<bool> stable, int64_t dim, bool descending), (stable, dim, descending)) \
  X(topk, (int64_t k, int64_t dim = -1, bool largest = true, bool sorted = true), \
    (k, dim, largest, sorted))

// Operators, with the method that each one calls.
#define OPFORGE_FOR_EACH_OPERATOR(X) \
  X(+, add) X(-, sub) X(*, mul) X(/, div) X(%, remainder) X(&, bitwise_and) X(|, bitwise_or) \
  X(^, bitwise_xor) X(<, lt) X(<=, le) X(>, gt) X(>=, ge) X(==, eq) X(!=, ne)

// clang-format on

// Turns a row's list in parentheses into further parameters.
#define OPFORGE_AND(...) __VA_OPT__(, ) __VA_ARGS__

// Expands the whole table, once OPFORGE_UPDATE, _VIEW, _NEW and _PAIR have been defined.
#define OPFORGE_FOR_EACH_OPERATION        \
  OPFORGE_FOR_EACH_UNARY(OPFORGE_UNARY)   \
  OPFORGE_FOR_EACH_BINARY(OPFORGE_BINARY) \
  OPFORGE_FOR_EACH_UPDATE(OPFORGE_UPDATE) \
  OPFORGE_FOR_EACH_VIEW(OPFORGE_VIEW)     \
  OPFORGE_FOR_EACH_NEW(OPFORGE_NEW)       \
  OPFORGE_FOR_EACH_PAIR(OPFORGE_PAIR)
#define OPFORGE_UNARY(name) OPFORGE_UPDATE(name, (), ())
#define OPFORGE_BINARY(name) OPFORGE_UPDATE(name, (Operand other), (other))

#endif  // OPFORGE_COMPAT_TORCH_OPERATIONS_H_
