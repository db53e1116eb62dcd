"""Expressions that mean the same in C++ and, after `to_python`, in PyTorch.

`x` and `y` have the shape [3, 4], `z` has [2, 3, 4], and all have one type. `i` holds indices below
3, `j` is a vector of them, and `m` is a mask of x's shape. A pair has the two spellings.
"""

import re

UNARY = """
abs ceil cos cosh erf erfc exp exp2 expm1 floor isfinite isinf isnan logical_not neg reciprocal relu
round sigmoid sign sin sinh square tan tanh trunc atan
"""
POSITIVE = "log log10 log1p log2 rsqrt sqrt"
BINARY = """
add sub mul div eq ne lt le gt ge maximum minimum logical_and logical_or logical_xor atan2 fmod
remainder floor_divide
"""

VIEWS = """
x.t(); z.permute({2, 0, 1}); z.transpose(0, -1).flatten(1); z.select(1, -1); z.narrow(-1, 1, 2)
x[1][-2]; z.permute({1, 2, 0}).view({12, 2}); z.transpose(1, 2).reshape({-1, 3})
z.narrow(1, 0, 2).view({2, 2, 2, 2}); x.t().view({12}); x.unsqueeze(1).expand({2, -1, 5, -1})
z.narrow(0, 1, 1).squeeze(); x.unsqueeze(-1).squeeze(2); x.diagonal(1); z.diagonal(-1, 2, 1)
x.unfold(1, 2, 1); z.chunk(3, 2)[1]; z.split(2, 1)[1]; z.split({1, 3}, 2)[1]; z.unbind(1)[2]
x.contiguous().as_strided({2, 2}, {1, 3}, 2); x.select(1, 4); x.narrow(0, 2, 2); x.view({5, -1})
x.expand({4, 4}); x.narrow(0, 0, 0).reshape({0, 2}); x.sum().unsqueeze(0)
at::cat({x, y.t().t(), x}, -1); at::stack({x, y}, 1); at::vstack({x[0], y}); at::hstack({x, y})
at::cat({x, x.t()}); x.repeat({2, 1, 2}); x.roll({1, -5}, {0, 1}); x.roll({5}); z.flip({0, 2})
x.repeat_interleave(2, 1); x.repeat_interleave(j, 1); x.tril(); z.triu(1)
"""
ARITHMETIC = """
x * 2; x * 0.5; 3 - x; 2 / y; x + i; x * m; x + y.sum(); x + y.sum().to(at::kDouble)
x.to(at::kHalf) + y; x + z; x + x.t(); x.to(at::kByte).to(at::kInt) * 0 + i.to(at::kChar)
i.to(at::kByte) + i.to(at::kChar); m + m; m * m; x > 0.5; i.to(at::kByte) < 300; x.pow(2)
x.abs().pow(0.5); x.pow(i); at::pow(2, i); x.clamp(-1, 2); x.clamp_min(0); at::where(m, x, y)
at::where(m, x, 0.5); x.masked_fill(m, 2); x.addcmul(x, y); i & 1; i | j; i ^ 3; ~i; ~m; x % 3; -x
x.clone().add_(y).mul_(x); x.clone().t().sub_(1); x.clone().div_(y); x.clone().add_(z)
x.clone().zero_() + y; x.clone().copy_(y[0]) * x; x.mm(y.t()); x.t().mm(y); z.matmul(x.t())
z.matmul(x[0]); x[0].matmul(z.transpose(1, 2)); z.bmm(z.transpose(1, 2)); x.mv(y[0]); x[0].dot(y[1])
x[0].outer(y[1]); y[0].addmm(x.t(), y); x.mm(y); x.t().cross(y.t(), 1)
"""
REDUCTIONS = """
x.sum(); z.sum({0, -1}); z.sum(1, true); m.sum(); x.narrow(0, 0, 0).sum(0); x.mean()
z.mean({0, 2}, true); x.max(); x.min(); z.amax({1}); z.amin({0, 2}, true); x.argmax()
x.argmin(1, true); m.any(); m.all(1); m.any(0, true); x.count_nonzero(); x.cumsum(1); m.cumsum(0)
x.detach().norm(0, {1}); (x.detach() * 1e300 * 1e300).isinf()
x.narrow(0, 0, 0).max(); x.norm(); z.norm(1, {1}); z.norm(3, {0, 1}, true); x.var(); x.std(1)
x.softmax(0); z.log_softmax(1); z.logsumexp({1}); z.sum_to_size({3, 1}); x.detach().prod(1)
x.detach().cumsum(-1); x.detach().var(); x.detach().cumprod(0); x.detach().prod()
"""
INDICES = """
x.gather(0, i); x.gather(1, i.narrow(0, 0, 2)); x.gather(0, i + 1); z.index_select(1, j)
x.masked_select(m); z.masked_select(m); x.take(i); m.nonzero(); x.scatter_add(0, i, y)
x.scatter(1, i, 5); x.scatter(0, x.argsort(0), y)
x.index_add(0, j, y.t().reshape({4, 3}).repeat({1, 2}).narrow(1, 0, 4))
x.index_copy(0, x.t()[0].argsort(), y); x.index_fill(1, j, 2); x.masked_scatter(m, z)
x.clone().scatter_add_(1, i, y) * x
"""
COMPOSITES = """
z.movedim(0, -1); z.movedim(2, 1); z.swapaxes(0, 2); z.unflatten(2, {2, -1}); x.clip(-1, 1)
x.diag(1)
x[0].diag(-1); at::constant_pad_nd(x, {1, -2, -1, 2}, 3); j.bincount(); j.bincount(x[0].detach(), 5)
at::searchsorted(x[0].abs().cumsum(0), z); at::searchsorted(x.abs().cumsum(1), y); at::where(m)[1]
at::concat({x, y}, 1); x.narrow(1, 0, 3).cross(y.narrow(1, 0, 3)); at::meshgrid({x[0], y.t()[0]})[1]
"""
FACTORIES = """
at::zeros({2, 0}); at::ones(3); at::full({2}, 7); at::full({2}, 0.5); at::full({}, true)
at::arange(5); at::arange(1, 2, 0.25); at::arange(5, 0, -2); at::linspace(0, 1, 4); at::eye(2, 3)
at::zeros_like(z.permute({2, 0, 1})); at::full_like(x.t().narrow(0, 0, 2), 2); x.new_ones({2})
x.t().clone()
"""
PAIRS = [
    *(
        (f"std::get<{k}>({e})", f"{e.replace('true', 'True')}[{k}]")
        for e in ("x.max(1)", "z.min(0, true)", "x.sort(0, true)", "z.sort()", "x.topk(2)")
        for k in (0, 1)
    ),
    *((f'x.div(y, "{mode}")', f'x.div(y, rounding_mode="{mode}")') for mode in ("floor", "trunc")),
    *(
        (f"{code}.item<bool>() ? x : y", "x")
        for code in (
            "(at::empty({99999}, at::kHalf).uniform_(1, 2).max() < 2)",
            "(at::imag(at::rand({99}, at::kComplexFloat)).max() > 0.5)",
            "(at::imag(at::randn({999}, at::kComplexFloat)).var().sub(0.5).abs() < 0.2)",
        )
    ),
    ("x.add(y, 2)", "x.add(y, alpha=2)"),
    ("x.slice(1, -3, 9, 2)", "x[:, -3:9:2]"),
    ('z.index({"...", None, Slice(1, None, 2)})', "z[..., None, 1::2]"),
    ("z.index({Slice(), m})", "z[:, m]"),
    ("z.index({j % 2, Slice(), j - 3})", "z[j % 2, :, j - 3]"),
    ("z.index({1, i, j})", "z[1, i, j]"),
    ("z.index({Slice(), i})", "z[:, i]"),
    ("x.clone().index_put_({m}, 3)", "x.masked_fill(m, 3)"),
    ("x.clone().index_put_({j}, y[0], true)", "x.index_put((j,), y[0], True)"),
    ("x.clone().index_put_({Slice(), 1}, y.t()[0])", "x.select_scatter(y.t()[0], 1, 1)"),
    (
        "[&] { auto t = x.clone(); t[0] = y[1]; t[1][2] = 4; return t * t; }()",
        "torch.stack([y[1], x[1].index_fill(0, torch.tensor(2), 4), x[2]]) ** 2",
    ),
    (
        "[&] { auto t = x.new_empty(0); return at::mul_out(t, x.detach(), y.detach()); }()",
        "(x * y).detach()",
    ),
    ("at::elu(x, 0.5)", "torch.nn.functional.elu(x, 0.5)"),
    ("z.mT()", "z.mT"),
    ("at::gelu(x)", "torch.nn.functional.gelu(x)"),
    ('at::gelu(x, "tanh")', 'torch.nn.functional.gelu(x, approximate="tanh")'),
    ("at::softplus(x, 2, 3)", "torch.nn.functional.softplus(x, 2, 3)"),
    ("at::one_hot(i)", "torch.nn.functional.one_hot(i)"),
    ("(x > 0).to(at::kFloat).bernoulli()", "(x > 0).float()"),
    (
        "at::searchsorted(j.cumsum(0), i, true, true)",
        "torch.searchsorted(j.cumsum(0), i, out_int32=True, right=True)",
    ),
    ('at::meshgrid({x[0], y.t()[0]}, "xy")[0]', 'torch.meshgrid(x[0], y.t()[0], indexing="xy")[0]'),
    ("(x * 2).detach().mul_(y) + y", "(x * 2).detach() * y + y"),
    ("[&] { at::NoGradGuard guard; return x.t(); }() * x.t()", "x.detach().t() * x.t()"),
    ("at::leaky_relu(x)", "torch.nn.functional.leaky_relu(x)"),
    ("torch::tensor({{1, 2}, {3, 4}})", "torch.tensor([[1, 2], [3, 4]])"),
    ("torch::tensor(std::vector<double>{0.5})", "torch.tensor([0.5])"),
    (
        "z.unsqueeze(0).contiguous(at::MemoryFormat::ChannelsLast)",
        "z[None].contiguous(memory_format=torch.channels_last)",
    ),
    ("at::fft::rfftn(z.detach())", "torch.fft.rfftn(z.detach())"),
    ("at::fft::ifft(x.detach(), 6, 0)", "torch.fft.ifft(x.detach(), 6, 0)"),
    (
        'at::fft::irfftn(at::fft::fftn(z.detach()), {3, 5}, {}, "forward")',
        'torch.fft.irfftn(torch.fft.fftn(z.detach()), (3, 5), None, "forward")',
    ),
]


def to_python(expression):
    names = {
        "kByte": "uint8",
        "kChar": "int8",
        "kInt": "int32",
        "kHalf": "half",
        "kDouble": "double",
        "true": "True",
    }
    text = re.sub(r"\w+", lambda word: names.get(word[0], word[0]), expression)
    return text.replace("at::", "torch.").replace("{", "[").replace("}", "]")


_SAME = [
    *(f"x.{name}()" for name in UNARY.split()),
    *(f"x.abs().{name}()" for name in POSITIVE.split()),
    *(f"(x / 9).{name}()" for name in ("acos", "asin", "frac")),
    *(f"z.{name}(y)" for name in BINARY.split()),
    *(
        e.strip()
        for e in re.split(
            "[;\n]", VIEWS + ARITHMETIC + REDUCTIONS + INDICES + COMPOSITES + FACTORIES
        )
        if e
    ),
]
CASES = [(expression, to_python(expression)) for expression in _SAME] + PAIRS
