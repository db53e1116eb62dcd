"""The examples on the pages for PyTorch and JAX run."""

import re

import opforge
import pytest


@pytest.mark.parametrize("page", ["pytorch", "jax"])
def test_the_examples_run(page, root, conformance_plugin):
    """The conformance plugin stands in for the samples, as it has their ops."""
    text = (root / f"docs/{page}.md").read_text()
    code = "\n".join(re.findall(r"::test_the_examples_run -->\n```python\n(.*?)```", text, re.S))
    names = {}
    exec(re.sub(r'"\w+\.so"', repr(str(conformance_plugin)), code), names)
    assert names["lib"]._library is opforge.load_op_library(conformance_plugin)
