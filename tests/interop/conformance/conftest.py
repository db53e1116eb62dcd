"""Runs each test through every through_*.py, which has a class `Adapter` for one framework.

An adapter is made from a plugin's path, and takes and gives NumPy arrays.

error       What a kernel's failure becomes.
lacks       Element types, attr kinds, "gradients", and "output_shapes" if the caller must give the
            shapes that a shape rule cannot.
call(op, inputs, attrs, result_shapes=None)
            `inputs` has an array, or a list of them, for each argument, or None to leave
            it out. Gives a flat list, which ends with the new values of mutable inputs.
seed(number)
            Seeds the generator that the framework's random ops follow.
gradients(op, inputs, attrs, output_gradients)
            Gives an array or None for each input tensor.
"""

import runpy
from pathlib import Path

import pytest

ADAPTERS = {
    path.stem.removeprefix("through_"): path
    for path in sorted(Path(__file__).parent.glob("through_*.py"))
}


@pytest.fixture(scope="session", params=ADAPTERS)
def framework(request, conformance_plugin):
    adapter = runpy.run_path(str(ADAPTERS[request.param]))["Adapter"](conformance_plugin)
    adapter.name = request.param
    return adapter


@pytest.fixture
def needs(framework):
    """needs(feature) skips the test if the framework lacks it."""

    def skip_without(feature):
        if feature in framework.lacks:
            pytest.skip(f"{framework.name} has no {feature}")

    return skip_without
