"""The command as a whole, and opforge inspect and flags."""

import json
import re
import shlex

import pytest


def test_version_and_help_go_to_stdout(opforge):
    assert re.fullmatch(r"opforge \d+\.\d+\.\d+\n", opforge("--version").stdout)
    for command in ("build", "flags", "inspect", "gen", "call"):
        assert command in opforge("--help").stdout
        assert f"opforge {command}" in opforge(command, "--help").stdout


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "biuld",
        "--frobnicate",
        "flags",
        "call",
        "inspect",
        "inspect a.so b.so",
        "inspect a.so --standard",
        "gen --standard",
        "gen --standard --lang cobol",
        "gen --standard --lang cc --namespace 1a",
        "gen --standard --lang cc --skip MatMull",
    ],
)
def test_wrong_usage_exits_with_2_and_says_so_on_stderr(opforge, arguments):
    result = opforge(*arguments.split(), status=2)
    assert result.stdout == ""
    assert "--help" in result.stderr


def test_the_flags_alone_build_a_plugin(opforge, run, call, root, tmp_path):
    flags = shlex.split(opforge("flags", "--cflags").stdout)
    run("g++", "-shared", "-fPIC", *flags, root / "user_ops/my_op.cc", "-o", tmp_path / "my.so")
    assert call(tmp_path / "my.so", "My", msg="hello", a=[3, 2]) == {"b": [6, 4]}


def test_inspect_lists_ops_for_people(opforge, echo_plugin):
    text = opforge("inspect", echo_plugin).stdout
    assert re.search(r"\nEchoAttrs \(.*echo_ops.cc:\d+\)\n  Spells out its attrs.\n", text)
    assert "  input     x: N * T\n" in text
    assert "  kernel    CPU\n" in text


def test_inspect_gives_typed_defaults_as_json(opforge, echo_plugin):
    library = json.loads(opforge("inspect", echo_plugin, "--json").stdout)
    [op] = [op for op in library["ops"] if op["name"] == "EchoAttrs"]
    attrs = {attr["name"]: attr for attr in op["attrs"]}
    defaults = {name: attr["default"] for name, attr in attrs.items()}
    assert defaults == {"count": None, "rate": 0.5, "flags": [], "mode": "same", "shape": [1]}
    assert (attrs["count"]["required"], attrs["count"]["minimum"]) == (True, 1)
    assert attrs["mode"]["allowed"] == ["same", "valid"]
    assert len(library["kernels"]) == 5


def on_load(build_plugin, statement):
    return build_plugin(f"""
        #include "opforge/op.h"
        REGISTER_OP("Loud");
        [[gnu::constructor]] static void OnLoad() {{ {statement}; }}
    """)


def test_what_a_plugin_prints_while_loading_stays_out_of_the_json(opforge, build_plugin):
    result = opforge("inspect", "--json", on_load(build_plugin, 'std::puts("hello")'))
    assert json.loads(result.stdout)["ops"][0]["name"] == "Loud"
    assert result.stderr == "hello\n"


@pytest.mark.parametrize(
    ("statement", "message"),
    [("std::abort()", "crashed (Aborted)"), ("std::exit(0)", "called exit(0)")],
)
def test_a_plugin_that_dies_while_loading_is_an_error(opforge, build_plugin, statement, message):
    plugin = on_load(build_plugin, statement)
    for command in (["inspect"], ["gen", "--lang", "cc"]):
        result = opforge(*command, plugin, status=1, cwd=plugin.parent)
        assert f"{plugin}: the plugin {message}" in result.stderr


def test_a_missing_plugin_is_a_failure(opforge):
    assert "absent.so" in opforge("inspect", "absent.so", status=1).stderr
