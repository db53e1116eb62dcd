"""Tensors in .npy files, against NumPy's own reader and writer."""

import io
import json
import struct

import numpy as np
import opforge as of
import pytest


@pytest.fixture
def pass_through(run_graph, tmp_path):
    """Feeds a graph the files with these contents, and gives the arrays that it saved."""

    def run(contents, dtypes):
        with of.Graph() as graph:
            names = [of.placeholder(dtype).op.name for dtype in dtypes]
        of.save_graph(graph, tmp_path / "graph.pb")
        options = []
        for name, content in zip(names, contents, strict=True):
            (tmp_path / name).write_bytes(content)
            options += ["--feed", f"{name}=@{name}", "--fetch", f"{name}=@out/{name}.npy"]
        run_graph("graph.pb", *options, cwd=tmp_path)
        return [np.load(tmp_path / f"out/{name}.npy") for name in names]

    return run


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def with_header(descr="'<f4'", shape="(1,)", data=bytes(4)):
    header = f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("endianness", "<>")
def test_every_type_and_layout_comes_back(pass_through, version, order, endianness):
    random = np.random.default_rng(0)
    arrays = [
        (random.uniform(0, 100, shape) * (1 + 2j if code in "FD" else 1)).astype(code)
        for code in "?bBhHiIlLefdFD"
        for shape in [(3,), (2, 1, 3, 4), (0, 2)]
    ] + [np.array(1.5), np.array([[True, False], [True, True]])]
    stored = [array.astype(array.dtype.newbyteorder(endianness), order=order) for array in arrays]
    results = pass_through([npy(array, version) for array in stored], [a.dtype for a in arrays])
    for result, array in zip(results, arrays, strict=True):
        np.testing.assert_array_equal(result, array, strict=True)


def test_bytes_and_text_become_strings(pass_through):
    words = np.array([["", "a\0b"], ["é€", "😀"]])
    encoded = np.char.encode(words)
    contents = [npy(words), npy(words.astype(">U5", order="F")), npy(encoded)]
    for result in pass_through(contents, [object] * 3):
        assert result.tolist() == encoded.tolist()


def test_python_2s_sizes_are_read(pass_through):
    assert pass_through([with_header(shape="(1L, 1L)")], ["float32"])[0].tolist() == [[0]]


def test_call_takes_files_and_lists_of_them(opforge, tmp_path):
    np.save(tmp_path / "a b.npy", np.array([1.5, 2]))
    result = opforge("call", "AddV2", "x=@a b.npy", "y=[1, 2]", "--typed", cwd=tmp_path)
    assert json.loads(result.stdout)["z"] == {"dtype": "double", "shape": [2], "values": [2.5, 4]}
    result = opforge("call", "AddN", "inputs=[@a b.npy, @a b.npy]", cwd=tmp_path)
    assert json.loads(result.stdout) == {"sum": [3, 4]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it is empty"),
        (b"1,2,3\n", "not a .npy file"),
        (b"PK\3\4" + bytes(20), "zip archive"),
        (b"\x93NUMPY\4\0" + bytes(20), "version 4"),
        (b"\x93NUMPY\2\0\xff\xff\xff\xff{", "cut short in its header"),
        (npy(np.ones(3))[:-1], "cut short: its array double[3] takes 24 bytes, but it has 23"),
        (npy(np.ones(3)) + b"\n", "takes 24 bytes, but it has 25"),
        (npy(np.array([{}])), "pickled Python objects"),
        (npy(np.zeros(1, [("a", "i4")])), "records"),
        (npy(np.zeros(1, "M8[s]")), "items of type '<M8[s]'"),
        (with_header(shape=f"({2**40},)"), "cut short"),
        (with_header(shape=f"({2**62}, 4)"), "no array has the shape"),
        (with_header(shape="(-1,)"), "no array has the shape"),
        (with_header(descr="'|S0'", shape=f"({2**40},)", data=b""), "items of type '|S0'"),
        (with_header(descr="'<U1'", data=b"\xff" * 4), "not Unicode"),
        (with_header(shape="__import__('os')"), "its header, column"),
    ],
    ids=lambda value: value if isinstance(value, str) else "file",
)
def test_a_bad_file_is_refused_with_the_reason(opforge, tmp_path, content, message):
    (tmp_path / "x.npy").write_bytes(content)
    error = opforge("call", "Identity", "input=@x.npy", cwd=tmp_path, status=1).stderr
    assert "Cannot load the tensor x.npy: " in error
    assert message in error
