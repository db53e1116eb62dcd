# Sample ops, one a file. Each is a plugin, NAME.so, and a library to link in, NAME.

load("//tools/bazel:defs.bzl", "opforge_op_library")

exports_files(["my_op.cc"])

[
    opforge_op_library(
        name = source[:-len(".cc")],
        srcs = [source],
        visibility = ["//visibility:public"],
    )
    for source in glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    )
]
