"""Saving a session's variables and restoring them, and what every save promises."""

import json
import resource
import signal
import struct

import ml_dtypes
import numpy as np
import opforge as of
import pytest

VALUES = {
    "layer/flags": np.array([True, False, True]),
    "layer/weights": np.arange(6, dtype=np.float32).reshape(2, 3),
    "narrow": np.array([1.5], ml_dtypes.bfloat16),
    "none": np.zeros((0, 3)),
    "step": np.array(7),
}


def session_with(values, initialised=True):
    with of.Graph() as graph:
        assigns = [
            of.ops.assign(of.ops.variable_v2(shape=v.shape, dtype=v.dtype, name=name), v)
            for name, v in values.items()
        ]
    session = of.Session(graph)
    if initialised:
        session.run(assigns)
    return session


def holds(session, values):
    return all(np.array_equal(session.run(f"{name}:0"), value) for name, value in values.items())


def safetensors(header, data=b""):
    text = header.encode() if isinstance(header, str) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def entry(shape, begin, end, dtype="F32"):
    return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "modèle 1.safetensors"
    of.save_variables(session_with(VALUES), path)
    return path


def test_the_file_has_each_variable_by_name_and_aligned(saved):
    content = saved.read_bytes()
    start = 8 + struct.unpack_from("<Q", content)[0]
    header = json.loads(content[8:start])
    assert header.pop("__metadata__") == {"opforge_format": "1"}
    assert header.keys() == VALUES.keys()
    for name, value in VALUES.items():
        begin, end = (start + offset for offset in header[name]["data_offsets"])
        assert (header[name]["shape"], content[begin:end]) == (list(value.shape), value.tobytes())
        assert begin % value.itemsize == 0


def test_a_new_session_gets_the_values_and_can_change_them(saved):
    session = session_with(VALUES, initialised=False)
    count = len(session.graph.get_operations())
    of.restore_variables(session, saved)
    assert holds(session, VALUES)
    assert len(session.graph.get_operations()) == count
    with session.graph as graph:
        assert session.run(of.ops.assign_add(graph.get_tensor_by_name("step"), np.array(1))) == 8


def test_a_file_may_hold_more_than_the_graph_has(saved):
    session = session_with({"step": np.array(0)})
    of.restore_variables(session, saved)
    assert session.run("step:0") == 7


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        (
            "layer/weight",
            np.ones(2),
            "'layer/weight' is not in the file. Did you mean 'layer/weights'",
        ),
        (
            "layer/weights",
            np.ones((3, 2), np.float32),
            r"float\[3,2\], but the file has float\[2,3\]",
        ),
        (
            "layer/weights",
            np.ones((2, 3)),
            r"'layer/weights' is double\[2,3\], but the file has float",
        ),
    ],
)
def test_a_misfit_is_named_and_no_variable_changes(saved, name, value, message):
    before = {"step": np.array(-1), name: value, "layer/flags": np.zeros(3, bool)}
    session = session_with(before)
    with pytest.raises(of.Error, match=message):
        of.restore_variables(session, saved)
    assert holds(session, before)


def test_a_variable_with_no_value_is_named_and_the_old_file_stays(saved):
    before = saved.read_bytes()
    session = session_with({"step": np.array(0)}, initialised=False)
    with pytest.raises(of.Error, match="variable 'step' is not initialised"):
        of.save_variables(session, saved)
    with pytest.raises(of.Error, match="variable 'step' is not initialised"):
        session.run("step:0")
    assert saved.read_bytes() == before


def test_a_type_that_the_format_lacks_is_named(tmp_path):
    with pytest.raises(of.Error, match="cannot hold 'z', a tensor of type complex128"):
        of.save_variables(session_with({"z": np.array(1j)}), tmp_path / "z")


def test_a_file_that_is_cut_anywhere_is_refused(saved):
    whole = saved.read_bytes()
    before = {"step": np.array(-1)}
    session = session_with(before)
    for size in range(len(whole)):
        saved.write_bytes(whole[:size])
        with pytest.raises(of.Error, match=r"cut short|not a safetensors file"):
            of.restore_variables(session, saved)
    assert holds(session, before)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\3\4" + bytes(20), "it is a zip archive"),
        (struct.pack("<Q", 2**31) + b"{}", "over 100 MB"),
        (safetensors('{"x": '), "not JSON"),
        (safetensors('{"x": ' + "[" * 100_000), "malformed at 'x'"),
        (safetensors({"x": {"dtype": "F32"}}), "malformed at 'x'"),
        (safetensors({"x": entry([-1], 0, 4)}, bytes(4)), "malformed at 'x'"),
        (safetensors({"x": entry([1], 4, 0)}, bytes(4)), "malformed at 'x'"),
        (safetensors({"x": entry([2**40], 0, 2**42)}), "cut short"),
        (safetensors({"x": entry([2**62, 4], 0, 0)}), "not the size of"),
        (safetensors({"x": entry([1], 0, 4), "y": entry([1], 0, 4)}, bytes(4)), "overlap"),
        (safetensors({"x": entry([1], 0, 4)}, bytes(5)), "unused"),
        (safetensors({"x": entry([1], 0, 1, "F8_E8M0")}, bytes(1)), "a type that OpForge lacks"),
        (safetensors({"__metadata__": {"opforge_format": "2"}}), "format '2'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "file",
)
def test_a_bad_file_is_refused_with_the_reason(tmp_path, content, message):
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(of.Error, match=message):
        of.restore_variables(session_with({"x": np.ones(1, np.float32)}), tmp_path / "bad")


def test_a_save_that_fails_half_way_leaves_the_old_file_and_nothing_else(saved, run_graph):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    graph = saved.with_name("graph.pb")
    of.save_graph(session_with(VALUES).graph, graph)
    before = saved.read_bytes()
    options = ["--variables", saved, "--save-variables", saved]
    assert "File too large" in run_graph(graph, *options, preexec_fn=limit_file_size, status=1)
    assert saved.read_bytes() == before
    assert set(saved.parent.iterdir()) == {saved, graph}


def test_a_save_keeps_a_link_and_the_files_permissions(saved):
    link = saved.with_name("latest")
    link.symlink_to(saved.name)
    saved.chmod(0o600)
    of.save_variables(session_with({"only": np.array(1)}), link)
    assert link.is_symlink()
    assert b'"only"' in saved.read_bytes()
    assert saved.stat().st_mode & 0o777 == 0o600
