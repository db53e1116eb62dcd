load("@rules_cc//cc:defs.bzl", "cc_test")
load("//tools/bazel:defs.bzl", "opforge_op_library", "opforge_op_wrappers")

opforge_op_library(
    name = "awkward_ops",
    srcs = ["awkward_ops.cc"],
    cpu = [],
)

opforge_op_wrappers(
    name = "awkward",
    namespace = "awkward",
    plugin = ":awkward_ops.so",
)

cc_test(
    name = "wrappers_test",
    size = "small",
    srcs = ["wrappers_test.cc"],
    deps = [
        ":awkward",
        ":awkward_ops",
        "//client/cc/ops",
        "@gtest//:main",
    ],
)
