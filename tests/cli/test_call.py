"""opforge call: JSON in, JSON out."""

import json
import os
from pathlib import Path

import pytest


@pytest.fixture
def echo(opforge, echo_plugin):
    """The outputs, read as strict JSON; or with `status`, the error."""

    def call(*arguments, op="Echo", status=0, **options):
        result = opforge("call", "--plugin", echo_plugin, op, *arguments, status=status, **options)
        if status == 0:
            return json.loads(result.stdout, parse_constant=pytest.fail)
        assert result.stdout == ""
        return result.stderr

    return call


def test_what_a_kernel_prints_goes_to_stderr(opforge, echo_plugin):
    result = opforge("call", "--plugin", echo_plugin, "Echo", "x=[3, 2]")
    assert (result.stdout, result.stderr) == ('{"y": [3, 2]}\n', "the kernel speaks")


def test_a_built_in_op_needs_no_plugin(opforge):
    result = opforge("call", "MatMul", "a=[[1,2],[-1,-2]]", "b=[[10],[100]]")
    assert list(json.loads(result.stdout).values()) == [[[210], [-210]]]


@pytest.mark.parametrize(
    ("text", "dtype", "shape", "values"),
    [
        ("7", "int32", [], 7),
        ("[[1, 2147483648]]", "int64", [1, 2], [[1, 2**31]]),
        ("[-9223372036854775808, 9007199254740993]", "int64", [2], [-(2**63), 2**53 + 1]),
        ("18446744073709551615", "uint64", [], 2**64 - 1),
        ("[1, 0.1]", "float", [2], [1.0, 0.1]),
        ("1e300", "double", [], 1e300),
        ('[NaN, -Infinity, "Infinity"]', "float", [3], ["NaN", "-Infinity", "Infinity"]),
        ("[true, false]", "bool", [2], [True, False]),
        (r'["NaN \"x\" \u0000\n", "é😀"]', "string", [2], ['NaN "x" \0\n', "é😀"]),
        ('"1,5"', "string", [], "1,5"),
        ('{"real": 1, "imag": -2}', "complex64", [], {"real": 1, "imag": -2}),
        ("[[], []]", "float", [2, 0], [[], []]),
        ('{"dtype": "uint8", "shape": [0, 3], "values": []}', "uint8", [0, 3], []),
        ("\ufeff [1]", "int32", [1], [1]),
    ],
)
def test_a_value_gets_its_natural_type_and_comes_back_exactly(echo, text, dtype, shape, values):
    assert echo(f"x={text}", "--typed") == {"y": {"dtype": dtype, "shape": shape, "values": values}}


@pytest.mark.parametrize("text", ["1,5", ".5", "True", "x.npy", ""])
def test_bare_text_is_a_string_only_where_one_is_asked_for(echo, text):
    assert "is not JSON, so its type is unknown" in echo(f"x={text}", status=1)
    assert echo(f"x={text}", "T=string") == {"y": text}


def test_a_string_that_is_not_utf8_is_read_and_printed_as_base64(echo):
    encoded = {"y": {"base64": "/8M="}}
    assert echo(os.fsdecode(b"x=\xff\xc3"), "T=string") == encoded
    assert echo('x={"base64": "/8M="}') == encoded
    assert echo('x=[{"base64": "YQ=="}, "b"]') == {"y": ["a", "b"]}
    assert "must hold valid base64" in echo('x={"base64": "?"}', "T=string", status=1)


def test_a_plugin_with_a_standard_ops_name_runs_under_a_prefix(opforge, build_plugin, echo_plugin):
    source = Path(__file__).with_name("echo_ops.cc").read_text()
    relu = build_plugin(source.replace('"Echo"', '"Relu"'), "-O0")
    refusal = opforge("call", "--plugin", relu, "Relu", "x=-1", status=1).stderr
    assert "--prefix mine" in refusal
    assert "Unload" not in refusal

    mine = ["--plugin", relu, "--prefix", "mine"]
    for op in "Relu", "mine>Relu":
        assert opforge("call", *mine, op, "x=-1").stdout == '{"y": -1}\n'
    assert opforge("bench", *mine, "Relu", "x=1", "--seconds", "0.001").stdout.startswith("mine>")
    assert "loads; ABI level" in opforge("doctor", relu, "--prefix", "mine").stdout

    both = [*mine, "--plugin", echo_plugin]
    assert opforge("call", *both, "--prefix", "v2", "v2>Echo", "x=1").stdout == '{"y": 1}\n'
    assert opforge("call", *both, "--prefix", "", "Echo", "x=1").stdout == '{"y": 1}\n'
    extra = opforge("call", *mine, "--prefix", "v2", "Relu", "x=1", status=2)
    assert "one for each --plugin" in extra.stderr


def test_the_type_follows_the_attr_then_its_default(echo):
    assert echo("x=[0.1, 1e-99]", "T=float16") == {"y": [0.099975586, 0.0]}
    assert echo("x=0.1234567890123456", op="EchoReal") == {"y": 0.1234567890123456}


def test_list_inputs_share_or_keep_their_types(echo):
    def types(op):
        return [tensor["dtype"] for tensor in echo("x=[1, [2.5]]", "--typed", op=op)["y"]]

    assert types("EchoList") == ["float", "float"]
    assert types("EchoMixed") == ["int32", "float"]


def test_attrs_of_each_kind_reach_the_kernel(echo):
    assert echo("count=1", op="EchoAttrs") == {"text": "1 0.5 0 same [1]"}
    attrs = ["count=9007199254740993", "rate=2", "flags=[true]", "mode=valid", "shape=[null, 3]"]
    assert echo(*attrs, op="EchoAttrs") == {"text": "9007199254740993 2 1 valid [?,3]"}


def test_a_locale_with_a_decimal_comma_changes_nothing(echo, run, tmp_path):
    run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE")
    german = {"LOCPATH": tmp_path, "LC_ALL": "de_DE"}
    assert run("locale", "decimal_point", env=german).stdout == ",\n"
    assert echo("x=[1.5, 2]", env=german) == {"y": [1.5, 2.0]}


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["x=[128]", "T=int8"], 1, "input x: 128 is not a value of type int8"),
        (["x=-1", "T=uint64"], 1, "from 0 to 18446744073709551615"),
        (["x=18446744073709551616"], 1, "must be an integer"),
        (["x=1.5", "T=int32"], 1, "must be an integer"),
        (["x=70000", "T=half"], 1, "too large"),
        (["x=1e39", "T=float"], 1, "too large"),
        (["x=1", "T=string"], 1, "needs double quotes"),
        (["x=[[1], [2, 3]]"], 1, "ragged"),
        (["x=[1, [2]]"], 1, "ragged"),
        (["x=[1, null]", "T=float"], 1, "null is not a value"),
        (["x=[null, 1]"], 1, "null is not a value of type int32"),
        (['x=[1.5, "n/a"]'], 1, '"n/a" is not a value of type float'),
        (['x={"shape": [3], "values": [1]}'], 1, "do not fill the shape [3]"),
        (["x=1", "T=flaot"], 1, "is not one of the types"),
        (["x=1", "z=1"], 1, "no input or attr 'z'. Inputs: 'x: T'. Attrs: 'T: type'."),
        ([], 1, "the input 'x' is not given"),
        (["x=[1, 2"], 2, "The value of 'x' is not JSON"),
        (["x=" + "[" * 50000], 2, "nested too deeply"),
        (["x"], 2, "Expected NAME=JSON"),
        (["x=1", "x=2"], 2, "given twice"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_value_that_does_not_fit_is_refused(echo, arguments, status, message):
    assert message in echo(*arguments, status=status)


def test_an_attr_of_the_wrong_kind_is_refused_although_it_has_a_default(echo):
    assert "attr rate" in echo("count=1", 'rate="fast"', op="EchoAttrs", status=1)


def test_an_unknown_op_gets_a_suggestion(echo):
    assert "'Echo'" in echo(op="Ecko", status=1)


def test_a_failure_to_print_the_result_is_a_failure(run, dist):
    script = '"$0" call Identity input=1 >/dev/full'
    assert "No space left" in run("sh", "-c", script, dist / "bin/opforge", status=1).stderr
