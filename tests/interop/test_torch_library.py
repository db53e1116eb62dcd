"""libopforge_torch.so, which registers ops through PyTorch's stable C functions alone."""

import sys

import pytest
from torch.utils.cpp_extension import include_paths, library_paths

# It never imports opforge.
CALLS = """
import ctypes, sys, pytest, torch

load = ctypes.CDLL(sys.argv[1]).OF_LoadIntoPyTorch
load.restype = ctypes.c_char_p
assert b"missing.so" in load(b"missing.so", None)
assert load(sys.argv[2].encode(), None) is load(sys.argv[2].encode(), None) is None
ops, x = torch.ops.opforge, torch.arange(6.0).reshape(2, 3)

assert ops.affine(None, x.T, x[:, 1]).equal(x.T + x[:, 1])
assert ops.scaled_sum(x[0, 2], [x, x]).equal(4 * x)
assert ops.sin_cos(x)[1].equal(x.int())
assert ops.count_up(3, torch.int32).dtype == torch.int32
assert [part.tolist() for part in ops.multiples(x[1].int(), 2)][1] == [6, 8, 10]
assert ops.show_doubles(x, 1 / 3, [1e-300, 5]).tolist() == [1 / 3, 1e-300, 5]
assert ops.show_doubles(x).tolist() == [0.1, 1e-300, 2]
assert ops.square_in_parallel(torch.arange(5000).int())[-1] == 4999**2
seed = torch.tensor([1, 2]).int()
assert torch.equal(*(ops._seeded_drop_half(torch.ones(99), seed) for _ in range(2)))
ops.write_row(x.T, torch.ones(2), torch.tensor(0).int())
assert x[:, 0].tolist() == [1, 1]
with pytest.raises(RuntimeError, match="Misbehave.*refused on purpose"):
    ops.misbehave(torch.tensor(1).int())
with pytest.raises(RuntimeError, match="a_choice"):
    ops.show_attrs(x, a_choice="full")
"""


def test_each_kind_of_argument_crosses(python, dist, conformance_plugin):
    python(CALLS, dist / "lib/libopforge_torch.so", conformance_plugin)


@pytest.mark.slow
def test_a_package_gives_pythons_values_in_a_program_with_no_python(
    run, root, dist, build_plugin, tmp_path
):
    plugin, package, program = (
        build_plugin(root / "user_ops/swish.cc"),
        tmp_path / "model.pt2",
        tmp_path / "serve",
    )
    expected = run(sys.executable, root / "examples/aoti/export.py", plugin, package).stdout
    # With the older kind of run path, the libraries that PyTorch itself needs are found too.
    flags = ["-Wl,--disable-new-dtags", *(f"-I{path}" for path in include_paths())]
    for path in [*library_paths(), f"{sys.prefix}/lib", dist / "lib"]:
        flags += [f"-L{path}", f"-Wl,-rpath,{path}"]
    libraries = ["-lopforge_torch", "-ltorch_cpu", "-lc10"]
    run("g++", "-std=c++20", root / "examples/aoti/serve.cc", "-o", program, *flags, *libraries)
    assert "python" not in run("readelf", "-d", program).stdout.partition("PATH")[0]
    assert run(program, plugin, package).stdout == expected
