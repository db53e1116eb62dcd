"""`opforge build` on CUDA sources. No test here needs a GPU."""

import re
import shutil
from pathlib import Path

import pytest

SOURCES = Path(__file__).with_name("cuda")
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc on PATH")


def gpus_of(plugin):
    """The assembler leaves its command line in each piece of machine code."""
    return set(re.findall(r"-arch (sm_\d+)", plugin.read_text("latin-1")))


@needs_nvcc
def test_a_plugin_with_gpu_kernels_loads_and_runs_on_the_cpu(build_plugin, opforge, root):
    plugin = build_plugin(root / "user_ops/my_op.cc", root / "user_ops/my_op.cu")
    assert "GPU" in opforge("inspect", plugin).stdout
    assert "[6, 4]" in opforge("call", "--plugin", plugin, "My", "msg=hi", "a=[3,2]").stdout


@needs_nvcc
def test_tensorflows_cuda_helpers_compile_for_the_gpu_that_is_asked_for(build_plugin, call):
    plugin = build_plugin(SOURCES / "total.cc", SOURCES / "total.cu.cc", "-arch=sm_86", "--pch=off")
    assert gpus_of(plugin) == {"sm_86"}
    assert call(plugin, "Total", x=[1.5, 2], T="double") == {"sum": 3.5}


@needs_nvcc
def test_a_cuda_source_is_built_for_each_generation_and_follows_its_header(opforge, tmp_path):
    source = tmp_path / "a.cu"
    source.write_text('#include "a.h"\n__global__ void Set(int* x) { *x = kValue; }\n')
    build = ["build", source, "-o", tmp_path / "a.so"]
    (tmp_path / "a.h").write_text("constexpr int kValue = 1;\n")
    opforge(*build)
    assert gpus_of(tmp_path / "a.so") >= {"sm_75", "sm_80", "sm_90"}
    (tmp_path / "a.h").write_text("")
    assert "kValue" in opforge(*build, status=1).stderr


def test_a_cuda_source_with_no_toolkit_says_what_to_do(opforge, tmp_path):
    build = ["build", SOURCES / "total.cu.cc", "-o", tmp_path / "a.so"]
    message = opforge(*build, status=1, env={"OPFORGE_CUDA": 0}).stderr
    assert "total.cu.cc needs the CUDA Toolkit" in message


def test_a_cuda_home_that_is_unusable_is_an_error(opforge, tmp_path):
    build = ["build", SOURCES / "total.cu.cc", "-o", tmp_path / "a.so"]
    assert (
        f"CUDA_HOME is {tmp_path}, but"
        in opforge(*build, status=1, env={"CUDA_HOME": tmp_path}).stderr
    )


@pytest.mark.parametrize(
    ("root", "headers", "libraries"),
    [
        ("", "include", "lib/x86_64-linux-gnu"),
        ("", "targets/x86_64-linux/include", "targets/x86_64-linux/lib"),
        ("lib/python3.12/site-packages/nvidia/cu13", "include", "lib"),
    ],
    ids=["Debian", "conda", "pip"],
)
def test_a_toolkit_is_found_in_each_layout(opforge, tmp_path, root, headers, libraries):
    for file in ("bin/nvcc", f"{headers}/cuda_runtime.h", f"{libraries}/libcudart_static.a"):
        (path := tmp_path / root / file).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("#!/bin/sh\necho the planted toolkit\n")
        path.chmod(0o755)
    env = {"PATH": f"{tmp_path}/bin:/usr/bin:/bin", "VIRTUAL_ENV": tmp_path, "CUDA_HOME": ""}
    build = ["build", SOURCES / "total.cu.cc", "-o", tmp_path / "a.so"]
    assert "the planted toolkit" in opforge(*build, status=1, env=env).stderr


@needs_nvcc
def test_opforge_cublas_takes_the_overloaded_functions(build_plugin):
    names = ("cublasGemmEx", "cublasGemmBatchedEx", "cublasGemmStridedBatchedEx", "cublasSgemm")
    uses = "".join(f"auto Get_{name}() {{ return OPFORGE_CUBLAS({name}); }}\n" for name in names)
    include = Path(shutil.which("nvcc")).resolve().parents[1] / "include"
    assert build_plugin(f'#include "opforge/cuda.h"\n{uses}', f"-I{include}", "-O0").exists()
