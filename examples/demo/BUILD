# The demo under Bazel: `bazel run //examples/demo`.

load("@opforge//tools/bazel:defs.bzl", "opforge_op_library", "opforge_op_wrappers")
load("@rules_cc//cc:defs.bzl", "cc_binary")

opforge_op_library(
    name = "ops",
    srcs = ["@opforge//user_ops:my_op.cc"],
)

opforge_op_wrappers(
    name = "my_op",
    includes = ["."],
    plugin = ":ops.so",
)

cc_binary(
    name = "demo",
    srcs = ["demo.cc"],
    args = ["$(rootpath :ops.so)"],
    data = [":ops.so"],
    deps = [":my_op"],
)
