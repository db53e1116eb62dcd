"""Extensions that were written for PyTorch, in the other frameworks."""

import re

import jax
import numpy as np
import onnxruntime
import opforge.jax
import opforge.onnxruntime
import pytest
import torch


def test_a_model_trains_in_pytorch_and_predicts_the_same_in_onnx_runtime(smooth, ext):
    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.last = torch.nn.Linear(4, 16), torch.nn.Linear(16, 1)

        def forward(self, x):
            return self.last(torch.ops.demo.scaled_square(smooth.smooth(self.first(x), 0.7))[0])

    torch.manual_seed(0)
    model, x = Model(), torch.randn(64, 4)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.03)
    for _ in range(200):
        optimizer.zero_grad()
        loss = (model(x) - x[:, :1] * x[:, 1:2]).square().mean()
        loss.backward()
        optimizer.step()
    assert loss < 0.01

    table = opforge.onnxruntime.translation_table()
    program = torch.onnx.export(model.eval(), (x,), custom_translation_table=table, verbose=False)
    options = onnxruntime.SessionOptions()
    opforge.onnxruntime.register(options, smooth)
    opforge.onnxruntime.register(options, ext)
    session = onnxruntime.InferenceSession(program.model_proto.SerializeToString(), options)
    np.testing.assert_allclose(session.run(None, {"x": x.numpy()})[0], model(x).detach(), atol=1e-5)


def test_jax_differentiates_through_a_spec_and_through_an_autograd_function(smooth, ext):
    ours, demo = opforge.jax.load(smooth), opforge.jax.load(ext)
    x = np.float32([[1, -2, 3]])
    gradient = jax.jit(jax.grad(lambda x: demo.scaled_square(ours.smooth(x), 2)[0].sum()))(x)
    matrix = np.float32([[4, 2, 1], [0, 4, 2], [0, 0, 4]]) / 8
    np.testing.assert_allclose(gradient, 4 * x @ matrix @ matrix.T)
    with pytest.raises(NotImplementedError, match=r'(?s)^JAX needs .*REGISTER_OP\("OldSum"\)'):
        demo.old_sum(jax.numpy.ones(2))


def test_the_manuals_examples_run(root, monkeypatch, capsys):
    monkeypatch.chdir(root)
    page = (root / "docs/torch-extensions.md").read_text()
    code = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", code)
