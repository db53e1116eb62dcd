"""The limits of docs/limits.md: what is at one works, and what is past it is refused by name.

Every command runs under a cap on its memory, which the refused input would break if it were taken.
"""

import json
import os
import shutil
import struct
from pathlib import Path

import pytest

MEMORY_CAP = 128 << 20
NODES = 1 << 22
LOAD = ["graph", "-o", "drawing.dot"]  # A command that does little but load a graph.


@pytest.fixture
def capped(run, dist, tmp_path):
    """capped(*arguments, refusal=None) runs `opforge`, which must fail with that text if given."""

    def run_capped(*arguments, refusal=None, status=1, cap=MEMORY_CAP, env=None):
        # The cap counts each thread's stack, so the machine's cores must not decide their number.
        env = {"OPFORGE_NUM_THREADS": 1, **(env or {})}
        command = ["prlimit", f"--data={cap}", dist / "bin/opforge", *arguments]
        result = run(*command, status=0 if refusal is None else status, env=env, cwd=tmp_path)
        assert (refusal or "") in result.stderr
        assert len(result.stderr) < 2000, "a refusal must not quote all that it refuses"
        return result.stdout

    return run_capped


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write_file


@pytest.fixture(scope="module")
def spec_plugin(build_plugin):
    return build_plugin(Path(__file__).with_name("spec_plugin.cc"))


def shape(*sizes):
    return "tensor_shape { " + " ".join(f"dim {{ size: {size} }}" for size in sizes) + " }"


def attr(name, value):
    return f'attr {{ key: "{name}" value {{ {value} }} }} '


def node(name, op, rest=""):
    return f'node {{ name: "{name}" op: "{op}" {rest} }}\n'


def constant(*sizes):
    value = f"tensor {{ dtype: DT_FLOAT {shape(*sizes)} float_val: 1 }}"
    return node("c", "Const", attr("dtype", "type: DT_FLOAT") + attr("value", value))


def npy(header, version=2):
    header = header.encode()
    return b"\x93NUMPY" + struct.pack("<BxI", version, len(header)) + header + bytes(4)


def npy_header(sizes):
    return f"{{'descr': '<f4', 'fortran_order': False, 'shape': {tuple(sizes)}}}"


def test_the_cap_stops_what_needs_more(capped):
    capped("call", "Identity", f"input=float[{MEMORY_CAP // 4}]", refusal="memory")


# For each: the limit, the specs of an op that is that large, and what a refusal says.
SPECS = {
    "length": (16384, lambda n: "a " + "s: string = '".ljust(n - 1, "x") + "'", "16384 bytes"),
    "rank": (254, lambda n: f"i x: float[{','.join('1' * n)}]", "254 dimensions"),
    "operators": (32, lambda n: f"i x: float[N]\no y: float[N{'+1' * n}]", "32 operators"),
    "nesting": (32, lambda n: f"i x: float[N]\no y: float[{'(' * n}N{')' * n}]", "32 operators"),
    "default": (
        65536,
        lambda n: f"a t: tensor = {{ dtype: DT_FLOAT {shape(n)} float_val: 1 }}",
        "too large for a default",
    ),
    "clauses": (4096, lambda n: "\n".join(f"a a{i}: int" for i in range(n)), "4096"),
    "doc": (1 << 20, lambda n: "d " + "x" * n, "1048576 bytes"),
}


@pytest.mark.parametrize("name", SPECS)
def test_an_ops_declaration(capped, write, spec_plugin, name):
    limit, specs, refusal = SPECS[name]

    def inspect(size, **expected):
        return capped(
            "inspect", spec_plugin, env={"SPECS": write("specs", specs(size))}, **expected
        )

    assert "Large" in inspect(limit)
    inspect(limit + 1, refusal=refusal)
    inspect(limit * 10, refusal=refusal)


def nested(depth):
    return "library { " + "x { " * (depth - 1) + "} " * depth + node("n", "NoOp")


# The same for the text of a graph.
GRAPHS = {
    "rank": (254, lambda n: constant(*[1] * n), "254 dimensions"),
    "attrs": (
        1024,
        lambda n: node("n", "NoOp", "".join(attr(f"_{i}", "i: 1") for i in range(n))),
        "1024 attrs",
    ),
    "nesting": (100, nested, "limit of 100"),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_part_of_a_graph(capped, write, name):
    limit, text, refusal = GRAPHS[name]
    capped(*LOAD, write("at.pbtxt", text(limit)))
    capped(*LOAD, write("past.pbtxt", text(limit + 1)), refusal=refusal)
    capped(*LOAD, write("far.pbtxt", text(limit * 100)), refusal=refusal)


def test_repeated_elements(capped, write):
    capped(*LOAD, write("at.pbtxt", constant(1 << 26)), cap=1 << 30)
    capped(*LOAD, write("past.pbtxt", constant((1 << 26) + 2)), refusal="256 MiB")


@pytest.mark.parametrize(
    "one", [b"\x0a\x09\x0a\x01n\x12\x04NoOp", b'node{name:"n"op:"NoOp"}'], ids=["binary", "text"]
)
def test_nodes_in_a_file(capped, write, one):
    capped(*LOAD, write("one", one))
    capped(*LOAD, write("past", one * (NODES + 1)), refusal=f"over {NODES} nodes")


@pytest.mark.slow
def test_only_nodes_count_as_nodes(capped, write):
    text = "library { " + "node{}" * (NODES + 1) + " }" + node("n", "NoOp")
    capped(*LOAD, write("library.pbtxt", text))


def calls(depth, copies):
    """A graph in which each of `depth` functions calls the next one `copies` times."""

    def function(i):
        op = f"f{i + 1}" if i + 1 < depth else "NoOp"
        body = "".join(f'node_def {{ name: "n{j}" op: "{op}" }}' for j in range(copies))
        return f'function {{ signature {{ name: "f{i}" }} {body} }}'

    return node("n", "f0") + "library { " + "".join(map(function, range(depth))) + " }"


def test_function_calls(capped, write):
    capped(*LOAD, write("at.pbtxt", calls(100, 1)))
    capped(*LOAD, write("past.pbtxt", calls(101, 1)), refusal="nest over 100 deep")
    capped(*LOAD, write("far.pbtxt", calls(10_000, 1)), refusal="nest over 100 deep")
    capped(*LOAD, write("doubling.pbtxt", calls(90, 2)), refusal=f"over {NODES} nodes")
    long_names = calls(12, 2).replace('"n0"', f'"{"n" * 10_000}"')
    capped(*LOAD, write("long.pbtxt", long_names), refusal="over 1 GiB")


def test_a_name_in_a_saved_model(capped, write):
    def load(size, **expected):
        graph = node("n" * size, "Placeholder", attr("dtype", "type: DT_FLOAT"))
        output = f'outputs {{ key: "y" value {{ name: "{"n" * size}:0" }} }}'
        signature = f'signature_def {{ key: "serving_default" value {{ {output} }} }}'
        write("saved_model.pbtxt", f"meta_graphs {{ graph_def {{ {graph} }} {signature} }}")
        capped(*LOAD, ".", **expected)

    load(4096)
    load(4097, refusal="over 4096 bytes")


def test_nodes_in_the_functions_of_a_saved_model(capped, write):
    content = b"\x1a\0" * NODES
    # These are the tags of a function, its library, its graph and their MetaGraph.
    for tag in b"\x0a", b"\x12", b"\x12", b"\x12":
        content = tag + varint(len(content)) + content
    write("saved_model.pb", b"\x08\x01" + content)
    capped(*LOAD, ".", refusal=f"over {NODES} nodes")


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def checkpoint_index(entries):
    """A sorted table with one block of these entries."""
    remainders = list(range(256))
    for _ in range(8):
        remainders = [x >> 1 ^ 0x82F63B78 * (x & 1) for x in remainders]
    table = bytearray()

    def add_block(content):
        block, crc = content + bytes(5), 0xFFFFFFFF
        for byte in block:
            crc = crc >> 8 ^ remainders[(crc ^ byte) & 255]
        crc ^= 0xFFFFFFFF
        pointer = varint(len(table)) + varint(len(block) - 1)
        table.extend(block + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32))
        return pointer

    data = add_block(entries)
    footer = add_block(b"") + add_block(bytes([0, 0, len(data)]) + data)
    return bytes(table) + footer.ljust(40, b"\0") + struct.pack("<Q", 0xDB4775248B80FB57)


def test_the_index_of_a_checkpoint(capped, write, root, tmp_path):
    shutil.copytree(root / "tests/files/saved_model", tmp_path / "model")

    def load(key_size, count, refusal):
        first = b"\0" + varint(key_size) + b"\0" + b"k" * key_size
        index = checkpoint_index(first + (varint(key_size) + b"\0\0") * (count - 1))
        write("model/variables/variables.index", index)
        capped(*LOAD, "model", refusal=refusal)

    load(1 << 16, 1 << 10, refusal="is damaged")  # It is within the limits, but has no header.
    load(1 << 16, (1 << 10) + 1, refusal="over 64 MiB")
    load(1, (1 << 20) + 1, refusal="over 1048576 tensors")


def test_tensors_of_a_node(capped, write, spec_plugin):
    def load(count, **expected):
        graph = write("graph.pbtxt", node("n", "Large", attr("N", f"i: {count}")))
        specs = write("specs", "o y: N * float\na N: int")
        capped(*LOAD, graph, "--plugin", spec_plugin, env={"SPECS": specs}, **expected)

    load(1 << 20, cap=1 << 30)
    load((1 << 20) + 1, refusal="at most 1048576")
    load(1 << 62, refusal="at most 1048576")


def test_the_size_of_a_graphs_file(capped, write, tmp_path):
    os.truncate(tmp_path / write("huge.pb", ""), 1 << 31)
    capped(*LOAD, "huge.pb", refusal="under 2 GiB")


def test_nodes_in_a_drawing(capped, write):
    graph = write("graph.pbtxt", "".join(node(f"n{i}", "NoOp") for i in range(5001)))
    capped("graph", graph, "-o", "graph.svg", refusal="5000 at most")
    capped("graph", graph, "-o", "graph.dot")


def test_the_header_of_a_file_of_variables(capped, write, tmp_path):
    os.truncate(tmp_path / write("v.safetensors", struct.pack("<Q", 1 << 30) + b"{"), 1 << 31)
    graph = write("graph.pbtxt", node("n", "NoOp"))
    capped("run", graph, "--variables", "v.safetensors", "--target", "n", refusal="100 MB")


def test_the_header_of_a_tensors_file(capped, write):
    def call(header, **expected):
        return capped("call", "Shape", "input=@" + write("x.npy", npy(header)), **expected)

    assert json.loads(call(npy_header([1]).ljust(65535))) == {"output": [1]}
    call(npy_header([1]).ljust(65536), refusal="64 KiB")
    assert json.loads(call(npy_header([1] * 254))) == {"output": [1] * 254}
    call(npy_header([1] * 255), refusal="254 dimensions")
    call(npy_header([1 << 40]), refusal="cut short")


def test_values_on_the_command_line(capped):
    def call(depth, **expected):
        return capped("call", "Shape", f"input={'[' * depth}1{']' * depth}", **expected)

    assert json.loads(call(254)) == {"output": [1] * 254}
    call(255, refusal="254 dimensions")
    call(50_000, refusal="over 300 levels", status=2)
    capped("call", "Shape", f"input=float[{1 << 47}]", refusal="too large")


def test_threads(capped, write):
    graph = write("graph.pbtxt", node("n", "NoOp"))
    capped("run", graph, "--target", "n", env={"OPFORGE_NUM_THREADS": 1025}, refusal="to 1024")
    capped("run", graph, "--target", "n", "--threads", "1025", refusal="to 1024")
