"""A plugin whose op has the name of a standard op that is newer than the first release."""

import numpy as np
import opforge
import pytest
from opforge import ops

# Its Cos multiplies by ten. The gradient of the standard Sin is made of the standard Cos.
OWN_COS = """
#include "opforge/op.h"
using namespace opforge;

REGISTER_OP("Cos").Input("x: float[...]").Output("y: float[...]");
struct Tenfold : OpKernel {
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* context) override {
    Tensor* y = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &y));
    for (int64 i = 0; i < y->NumElements(); ++i)
      y->flat<float>()(i) = 10 * context->input(0).flat<float>()(i);
  }
};
REGISTER_KERNEL_BUILDER(Name("Cos").Device(DEVICE_CPU), Tenfold);
REGISTER_OP_GRADIENT("Cos", [](GradientContext* c) { return c->Op("Cos", {c->grad()}); });
"""

PROGRAM = """
#include <iostream>

#include "opforge/ops.h"
#include "own_cos.h"

using namespace opforge;
using namespace opforge::ops;

int main(int, char** argv) {
  OpLibrary library;
  if (!LoadOpLibrary(argv[1], &library).ok()) return 1;
  const Scope scope = Scope::NewRootScope();
  const Output x = Const(scope, 2.f), own = ops::Cos(scope, Cos(scope, x));
  const Output standard = ops::standard::Cos(scope, Floor(scope, Const(scope, 0.5f)));
  Session session;
  std::vector<Tensor> y;
  if (!session.Create(scope).ok() || !session.Run({}, {own, standard}, {}, &y).ok()) return 1;
  std::cout << y[0].scalar<float>()() << " " << y[1].scalar<float>()();
}
"""
COS_2 = pytest.approx(np.cos(2))


@pytest.fixture(scope="module")
def plugin(build_plugin):
    return build_plugin(OWN_COS, name="own_cos")


@pytest.fixture
def own(plugin):
    library = opforge.load_op_library(plugin)
    yield library
    library.unload()


def test_each_wrapper_calls_its_own_op_while_the_plugin_comes_and_goes(own):
    for _ in range(2):
        assert (own.cos(2.0), ops.cos(2.0)) == (20, COS_2)
        own.unload()
        assert ops.cos(2.0) == COS_2
        own.reload()


def test_the_plain_name_is_the_plugins(call, plugin):
    assert call(plugin, "Cos", x=2) == {"y": 20}


def test_each_gradient_uses_the_op_of_its_own_library(own):
    with opforge.Graph(), opforge.Session() as session:
        x = opforge.placeholder(np.float32, [])
        slopes = [opforge.gradients(f(x), [x])[0] for f in (ops.sin, own.cos, ops.cos)]
        assert session.run(slopes, {x: 2}) == [COS_2, 10, pytest.approx(-np.sin(2))]


def test_a_node_keeps_its_op_when_the_plugin_is_loaded_or_unloaded(own):
    own.unload()
    with opforge.Graph():
        x = opforge.constant(2.0)
        before = ops.cos(x)
        own.reload()
        fetches = [before, own.cos(x), ops.cos(x)]
        assert opforge.Session().run(fetches) == [COS_2, 20, COS_2]
        (slope,) = opforge.gradients(before, [x])
        own.unload()
        assert opforge.Session().run([*fetches, slope]) == [
            COS_2,
            20,
            COS_2,
            pytest.approx(-np.sin(2)),
        ]


def test_a_saved_graph_keeps_the_op_that_it_was_saved_with(own, tmp_path):
    for name, function in [("standard", ops.cos), ("own", own.cos)]:
        with opforge.Graph() as graph:
            function(opforge.constant(2.0), name="y")
        opforge.save_graph(graph, tmp_path / f"{name}.pbtxt")
    assert 'op: "Cos"' in (tmp_path / "standard.pbtxt").read_text()

    def result_of(name):
        return opforge.Session(opforge.load_graph(tmp_path / f"{name}.pbtxt")).run("y:0")

    assert (result_of("standard"), result_of("own")) == (COS_2, 20)
    own.unload()
    assert result_of("standard") == COS_2
    with pytest.raises(opforge.Error, match=r"'Cos' \(node 'y'\): load the plugin 'own_cos.so'"):
        result_of("own")


def test_a_graph_of_tensorflows_gets_the_op_that_has_the_name(own, tmp_path):
    path = tmp_path / "theirs.pbtxt"
    path.write_text(
        'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }\n'
        'node { name: "y" op: "Cos" input: "x" }\n'
    )
    assert opforge.Session(opforge.load_graph(path)).run("y:0", {"x:0": 2}) == 20
    own.unload()
    assert opforge.Session(opforge.load_graph(path)).run("y:0", {"x:0": 2}) == COS_2


def test_the_plugins_op_is_checked_by_itself(plugin):
    report = opforge.check(plugin)
    assert {name: op.result for name, op in report.ops.items()} == {"Cos": "passed"}


def test_a_cpp_program_may_include_both_wrappers(opforge, plugin, build_program, run, tmp_path):
    opforge("gen", "--lang", "cc", plugin, "-o", tmp_path)
    assert run(build_program(PROGRAM, f"-I{tmp_path}"), plugin).stdout == "200 1"
