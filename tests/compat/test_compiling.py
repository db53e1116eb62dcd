"""What compiles against TensorFlow's include paths, and what the compiler says of the rest."""

import shlex

import pytest

KERNEL = """#include "tensorflow/core/framework/op_kernel.h"
using namespace tensorflow;
"""


@pytest.fixture
def errors_of(opforge, flags, tmp_path):
    def compile_source(text):
        source = tmp_path / "op.cc"
        source.write_text(text)
        return opforge("build", source, "-o", tmp_path / "op.so", *flags, status=1).stderr

    return compile_source


@pytest.mark.parametrize(
    ("code", "what"),
    [
        ('#include "tensorflow/core/framework/dataset.h"', "Dataset ops"),
        ("void MakeDataset(data::DatasetBase** output);", "Dataset ops"),
        ('#include "tensorflow/core/framework/variant_op_registry.h"', "Variant tensors"),
        ("void F(Tensor* t) { t->scalar<Variant>(); }", "Variant tensors"),
        ("bool F(DataType t) { return t == DT_VARIANT; }", "Variant tensors"),
        ("NameAttrList* f;", "function attrs"),
        ("TensorProto* t;", "TensorFlow's protobuf messages"),
    ],
)
def test_what_is_unsupported_stops_the_compile_and_says_so(errors_of, code, what):
    first = next(line for line in errors_of(KERNEL + code).splitlines() if "error" in line)
    assert f"OpForge does not support {what}" in first


def test_op_requires_may_stand_between_if_and_else(build_plugin, call):
    source = """
        REGISTER_OP("Sign").Input("x: int32").Output("y: int32");
        struct SignOp : OpKernel {
          using OpKernel::OpKernel;
          void Compute(OpKernelContext* c) override {
            if (c->input(0).scalar<int32>()() < 0)
              OP_REQUIRES_OK(c, c->set_output("y", Tensor(-1)));
            else
              OP_REQUIRES_OK(c, c->set_output("y", Tensor(1)));
          }
        };
        REGISTER_KERNEL_BUILDER(Name("Sign").Device(DEVICE_CPU), SignOp);"""
    assert call(build_plugin(KERNEL + source, "-O0"), "Sign", x=-5) == {"y": -1}


def test_the_precompiled_header_is_used_after_a_typical_prologue(build_plugin, flags):
    prologue = "#if GOOGLE_CUDA\n#define EIGEN_USE_GPU\n#endif\n#include <Eigen/Core>\n"
    # This exists only if TensorFlow's header was read before Eigen's, and so before the first line.
    build_plugin(prologue + KERNEL + "using opforge::compat::ThrowEigenAssertion;", *flags)


@pytest.mark.parametrize("compiler", ["g++", pytest.param("clang++", marks=pytest.mark.slow)])
def test_every_include_path_works_with_only_the_usual_flags(opforge, dist, run, tmp_path, compiler):
    include = dist / "include"
    headers = [
        path.relative_to(include)
        for top in ("tensorflow", "third_party/tensorflow", "tsl", "absl")
        for path in sorted((include / top).rglob("*.h"))
        if "#error" not in path.read_text()
    ]
    assert len(headers) > 200
    source = tmp_path / "all.cc"
    source.write_text("".join(f'#include "{header}"\n' for header in headers))
    cflags = shlex.split(opforge("flags", "--cflags").stdout)
    warnings = ["-Wall", "-Wextra", "-Werror"]
    run(compiler, "-std=c++17", *cflags, "-fPIC", "-fsyntax-only", *warnings, source)
