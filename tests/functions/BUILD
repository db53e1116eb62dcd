# Forward rules through the C API, and the plugins for tests/devices. The Python files test the
# installed product.

load("@rules_cc//cc:defs.bzl", "cc_test")
load("//plugins/cuda/simulator:defs.bzl", "simulated_op_library")
load("//tools/bazel:defs.bzl", "opforge_op_library")

opforge_op_library(
    name = "gpu_ops",
    testonly = True,
    srcs = ["gpu_ops.cu"],
    cpu = [],
    nvcc_flags = [
        "-Werror=all-warnings",
        "-Xcompiler=-Wall,-Wextra,-Werror",
    ],
    visibility = ["//tests/devices:__pkg__"],
    deps = ["//framework/sdk:function"],
)

simulated_op_library(
    name = "simulated_ops",
    srcs = ["gpu_ops.cu"],
    visibility = ["//tests/devices:__pkg__"],
    deps = ["//framework/sdk:function"],
)

cc_test(
    name = "tangents_test",
    srcs = ["tangents_test.cc"],
    copts = ["-O0"],
    deps = [
        "//client/cc:testing",
        "//framework/sdk:function",
        "//user_ops:soft_cap",
        "@gtest//:main",
    ],
)
