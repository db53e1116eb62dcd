"""The examples train, and a net that one language trained predicts the same in the others."""

import os
import re
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

LIMIT = 3200


@pytest.fixture(scope="module")
def python(run, root):
    return lambda *arguments: run(
        sys.executable, *arguments, env={"PYTHONPATH": root / "dist/python"}
    )


@pytest.fixture(scope="module")
def lenet(root, run, python, build_program, swish, tmp_path_factory):
    """lenet(language, *options) runs that example, and gives its folder and what it printed."""
    sources = root / "examples/lenet"
    program = build_program(sources / "lenet.cc", "-lz")

    def start(language, *options):
        folder = tmp_path_factory.mktemp(language)
        arguments = [folder, "--plugin", os.fspath(swish), "--limit", LIMIT, *options]
        if language == "python":
            return folder, python(sources / "lenet.py", *arguments)
        return folder, run(program, *arguments)

    return start


@pytest.fixture(scope="module")
def trained(lenet):
    return {language: lenet(language) for language in ("python", "cc")}


def assert_same_logits(*folders):
    """But for rounding, as the programs use batches of different sizes."""
    first, second = (np.load(folder / "logits.npy") for folder in folders)
    assert first.shape == (LIMIT, 10)
    np.testing.assert_allclose(first, second, rtol=1e-5, atol=1e-5, strict=True)


def test_linear_regression_finds_the_line_in_both_languages(root, run, python, build_program):
    source = root / "examples/linear_regression/linear_regression.py"
    assert python(source).stdout == "y = 3.000 x + 2.000\n"
    assert run(build_program(source.with_suffix(".cc"))).stdout == "y = 3.000 x + 2.000\n"


@pytest.mark.parametrize("language", ["python", "cc"])
def test_lenet_learns_and_shows_its_progress(trained, language):
    folder, result = trained[language]
    assert float(re.fullmatch(r"test accuracy (.*)%\n", result.stdout)[1]) > 60
    assert f"epoch 2 [{'#' * 30}] 50/50 loss " in result.stderr
    line = ElementTree.parse(folder / "loss.svg").find("{*}polyline")
    depths = [float(point.split(",")[1]) for point in line.get("points").split()]
    assert len(depths) == 100
    assert min(depths[-10:]) > max(depths[:10])


def test_cc_restores_what_python_trained_and_predicts_the_same(lenet, trained):
    source = trained["python"][0]
    folder, _ = lenet("cc", "--restore", source / "lenet.safetensors")
    assert_same_logits(folder, source)


@pytest.mark.parametrize("language", ["python", "cc"])
def test_the_command_predicts_the_same_from_the_export(opforge, swish, trained, language, tmp_path):
    folder, images = trained[language][0], trained["python"][0] / "images.npy"
    run = ["run", folder / "lenet.pb", "--feed", f"images=@{images}"]
    run += ["--fetch", f"logits=@{tmp_path}/logits.npy"]
    assert "Swish" in opforge(*run, status=1).stderr
    opforge(*run, "--plugin", os.fspath(swish))
    assert_same_logits(tmp_path, folder)
