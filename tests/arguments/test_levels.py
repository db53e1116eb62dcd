"""A plugin states the lowest ABI level that has what it uses, and wrong specs are refused."""

import json

import pytest

SOURCE = """
#include <vector>
#include "opforge/op.h"
using namespace opforge;
REGISTER_OP("Probe")SPEC;
void Compute(OpKernelContext* c) { (void)c; BODY; }
"""


@pytest.fixture
def inspect(build_plugin, opforge):
    def build_and_inspect(spec="", body="", status=0):
        plugin = build_plugin(SOURCE.replace("SPEC", spec).replace("BODY", body), "-O0")
        return opforge("inspect", plugin, "--json", status=status)

    return build_and_inspect


@pytest.mark.parametrize(
    ("spec", "body", "level"),
    [
        ('.Attr("mutable: {float, double}").Input("x: mutable [N]").Output("y: double")', "", 1),
        ('.Attr("N: int").Attr("T: list(type)").Input("x: N * float")', "c->has_input(0)", 1),
        ('.Input("x: optional float")', "", 2),
        ('.Attr("x: list(double)")', "", 2),
        ('.Output("y: float8_e5m2")', "", 2),
        (".SetIsRandom()", "", 2),
        ("", 'std::vector<Tensor> y; c->Call("NoOp", {}, {}, &y).IgnoreError()', 2),
    ],
)
def test_a_plugin_needs_level_2_only_if_it_uses_it(inspect, spec, body, level):
    assert json.loads(inspect(spec, body).stdout)["abi_level"] == level


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ('.Input("x: strided mutable float")', "in the order: optional mutable strided"),
        ('.Input("x: optinal float")', "Did you mean 'optional'"),
        ('.Output("y: mutable float")', "only an input can be mutable"),
        ('.Input("x: mutable string")', "only a tensor of numbers can be mutable"),
        ('.Attr("N: int").Input("x: optional N * float")', "a list cannot be optional"),
        ('.Attr("T: type").Input("x: optional T").Output("y: T")', "Give the attr a default"),
    ],
)
def test_a_wrong_use_of_a_word_is_explained(inspect, spec, message):
    assert message in inspect(spec, status=1).stderr
