"""A PyTorch model with a plugin's ops, exported to ONNX and run by ONNX Runtime."""

import re
import runpy

import numpy as np
import onnx
import onnxruntime
import opforge.onnxruntime
import opforge.torch
import pytest
import torch


def test_a_model_trains_through_an_op_and_is_served_with_the_same_predictions(
    root, conformance_plugin, tmp_path, capsys
):
    example = runpy.run_path(str(root / "examples/onnxruntime/train_and_export.py"))
    example["main"](str(conformance_plugin), str(tmp_path / "model.onnx"))

    figures = dict(re.findall(r"^([a-z ]+): (\S+)", capsys.readouterr().out, re.MULTILINE))
    assert float(figures["accuracy"]) > 0.95
    assert figures["same predictions"] == "1000"
    assert float(figures["largest difference of a score"]) < 1e-4
    model = onnx.load(tmp_path / "model.onnx")
    onnx.checker.check_model(model)
    assert [node.op_type for node in model.graph.node if node.domain == "opforge"] == ["Swish"]


def test_lists_several_outputs_and_type_attrs_are_exported(plugin, conformance_plugin):
    libraries = [plugin, conformance_plugin, opforge._library.standard_library()]
    own, near, standard = map(opforge.torch.load, libraries)

    class Model(torch.nn.Module):
        def forward(self, points):
            index, distance = near.nearest_k(points, points, k=2)
            first, second = standard.unpack(distance, num=2, axis=2)
            counts = own.count_lists([first, second], [index])
            lower, last = own.spread(points[0, 0, 0], n=3)
            _, only = own.spread(last, n=0)
            wide = standard.cast(distance, torch.float64)
            return index, second, counts, wide, lower[2], last, only

    points = torch.rand(2, 5, 3, generator=torch.Generator().manual_seed(1))
    table = opforge.onnxruntime.translation_table()
    program = torch.onnx.export(
        Model().eval(), (points,), custom_translation_table=table, verbose=False
    )
    options = onnxruntime.SessionOptions()
    for library in libraries:
        opforge.onnxruntime.register(options, library)
    session = onnxruntime.InferenceSession(program.model_proto.SerializeToString(), options)
    served = session.run(None, {"points": points.numpy()})
    for actual, expected in zip(served, Model()(points), strict=True):
        np.testing.assert_array_equal(actual, expected.numpy(), strict=True)


def test_optional_inputs_doubles_and_random_ops_are_exported(conformance_plugin):
    lib = opforge.torch.load(conformance_plugin)

    class Model(torch.nn.Module):
        def forward(self, x, bias):
            y = lib.affine(None, x, bias)
            return y, lib.show_doubles(x, 1 / 3), lib.drop_half(torch.ones(100) * bias[0])

    x, bias = torch.rand(2, 3), torch.ones(3)
    table = opforge.onnxruntime.translation_table()
    program = torch.onnx.export(
        Model().eval(), (x, bias), custom_translation_table=table, verbose=False
    )
    options = onnxruntime.SessionOptions()
    opforge.onnxruntime.register(options, conformance_plugin)
    session = onnxruntime.InferenceSession(program.model_proto.SerializeToString(), options)
    *served, dropped = session.run(None, {"x": x.numpy(), "bias": bias.numpy()})
    for actual, expected in zip(served, Model()(x, bias), strict=False):
        np.testing.assert_array_equal(actual, expected.numpy(), strict=True)
    assert set(dropped) == {0, 2}


def test_an_op_that_changes_an_input_says_that_it_cannot_be_exported(conformance_plugin):
    lib = opforge.torch.load(conformance_plugin)

    class Model(torch.nn.Module):
        def forward(self, x):
            return lib.add_into(x + 1, x)

    with pytest.raises(Exception, match="cannot translate an operator that changes an input"):
        torch.onnx.export(Model().eval(), (torch.ones(2, 3),), verbose=False)
