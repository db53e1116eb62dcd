"""Function calls in a graph's file, which loading replaces by the functions' nodes."""

import opforge as of
import pytest

X = 'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }'


def attr(name, value):
    return f'attr {{ key: "{name}" value {{ {value} }} }}'


def node(name, op, *inputs, rest="", field="node_def"):
    wires = " ".join(f'input: "{x}"' for x in inputs)
    return f'{field} {{ name: "{name}" op: "{op}" {wires} {rest} }}'


def call(name, callee, *inputs, field="node_def"):
    rest = attr("f", f'func {{ name: "{callee}" }}')
    return node(name, "StatefulPartitionedCall", *inputs, rest=rest, field=field)


def function(name, *body, arguments=("a",), effects=(), **results):
    interface = [f'input_arg {{ name: "{x}" type: DT_FLOAT }}' for x in arguments]
    interface += [f'output_arg {{ name: "{x}" type: DT_FLOAT }}' for x in results]
    ends = [f'ret {{ key: "{key}" value: "{value}" }}' for key, value in results.items()]
    ends += [f'control_ret {{ key: "{x}" value: "{x}" }}' for x in effects]
    signature = f'signature {{ name: "{name}" {" ".join(interface)} }}'
    return f"function {{ {signature} {' '.join([*body, *ends])} }}"


def graph(*functions, nodes=None):
    nodes = nodes or [call("y", "f", "x", field="node")]
    return f"{X} {' '.join(nodes)} library {{ {' '.join(functions)} }}"


BOTH = function("both", node("n", "Neg", "a"), negated="n:y:0", same="a")


def test_nested_calls_keep_their_names_and_outputs(load_text):
    body = [
        call("first", "both", "a"),
        node("second", "both", "first:output:0"),
        node("square", "Square", "second:same:0"),
    ]
    outer = function("f", *body, squared="square:y:0", twice="second:negated:0")
    taken = node("y/square", "Exp", "x", field="node")
    loaded = load_text(graph(BOTH, outer, nodes=[call("y", "f", "x", field="node"), taken]))
    assert of.Session(loaded).run(["y:0", "y:1", "y/first/n:0"], {"x": 3}) == [9, 3, -3]
    types = [loaded.get_operation_by_name(name).type for name in ("y/square", "y/square_1")]
    assert types == ["Exp", "Square"]


def test_a_call_keeps_its_outputs_when_a_plugin_has_taken_the_name_identity_n(
    build_plugin, load_text
):
    source = '#include "opforge/op.h"\nREGISTER_OP("IdentityN").Input("x: int32");'
    library = of.load_op_library(build_plugin(source))
    loaded = load_text(graph(BOTH, nodes=[call("y", "both", "x", field="node")]))
    library.unload()
    assert of.Session(loaded).run(["y:0", "y:1"], {"x": 3}) == [-3, 3]


def test_a_call_runs_its_side_effects_after_its_control_inputs(load_text):
    kind = (
        attr("dtype", "type: DT_FLOAT") + attr("shape", "shape {}") + attr("shared_name", 's: "v"')
    )
    body = [node("v", "VariableV2", rest=kind), node("add", "AssignAdd", "v:ref:0", "a")]
    nodes = [
        node("v", "VariableV2", rest=kind, field="node"),
        node("set", "Assign", "v", "x", field="node"),
        call("y", "f", "x", "^set", field="node"),
    ]
    adds = function("g", *body, effects=["add"])
    outer = function("f", call("inner", "g", "a"), effects=["inner"], same="a")
    session = of.Session(load_text(graph(adds, outer, nodes=nodes)))
    assert session.run("y:0", {"x": 3}) == 3
    assert session.run("v:0") == 6


@pytest.mark.parametrize(
    "library", [function("f", node("", "Neg"), r="none"), "function { node_def { name: 3 } }"]
)
def test_a_fault_in_a_function_that_is_never_called_does_no_harm(load_text, library):
    loaded = load_text(graph(library, nodes=[node("y", "Neg", "x", field="node")]))
    assert of.Session(loaded).run("y:0", {"x": 3}) == -3


@pytest.mark.parametrize(
    ("functions", "message"),
    [
        ([BOTH], "node 'y' calls the function 'f', which the file lacks"),
        (["function { node_def { name: 3 } }"], "text format: line 1"),
        ([function("f", arguments="ab")], "gives 1 tensors to the function 'f', which takes 2"),
        ([function("f", call("c", "f", "a"))], "the function 'f' calls itself"),
        ([function("f", r="b")], "function 'f': it reads 'b', but has no such tensor"),
        ([function("f", r="^a")], "its result 'r' is not a tensor"),
        ([function("f", node("a", "NoOp"))], "uses the name 'a' twice"),
        ([function("f", node("n", "Neg", "a"), r="n")], "it reads 'n'"),
        ([function("f", node("n", "Neg", "a"), r="n:y:1")], "there is no tensor 'y/n:1'"),
        ([function("f", node("n", "Neg", "n:y:0"))], "cycle: 'y/n' needs 'y/n'"),
        ([BOTH, function("f", node("c", "both", "a"), r="c:none:0")], "it reads 'c:none:0'"),
        ([function("f", node("n", "While", "a"))], r"'While' \(node 'y/n'\): .* no control flow"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_bad_call_is_refused_with_the_reason(load_text, functions, message):
    with pytest.raises(of.Error, match=message):
        load_text(graph(*functions))
