# Sample ops, one a file. Each is a plugin, NAME.so, and a library to link in, NAME.

load("@rules_cc//cc:defs.bzl", "cc_test")
load("//tools/bazel:defs.bzl", "opforge_op_library")

exports_files([
    "my_op.cu",
    "my_op.cc",
])

[
    opforge_op_library(
        name = source[:-len(".cc")],
        srcs = [source],
        visibility = ["//visibility:public"],
        deps = ["//framework/sdk:function"],
    )
    for source in glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    )
]

# My with its GPU kernel too, where there is a CUDA Toolkit.
opforge_op_library(
    name = "my_op_gpu",
    srcs = [
        "my_op.cc",
        "my_op.cu",
    ],
    cpu = [],
    visibility = ["//tests:__subpackages__"],
)

cc_test(
    name = "user_ops_test",
    srcs = ["user_ops_test.cc"],
    copts = ["-O0"],
    deps = [
        ":ackermann",
        ":factorial",
        ":my_op",
        ":nearest_k",
        ":repeat_rows",
        ":zero_out",
        "//client/cc:testing",
        "@gtest//:main",
    ],
)
