# The SDK, the host and the runtime together, as a program with ops linked in sees them.

load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:defs.bzl", "opforge_op_library")

# Optimised, as no check may depend on the build mode.
opforge_op_library(
    name = "test_ops",
    testonly = True,
    srcs = glob(["*_ops.cc"]),
    copts = ["-O1"],
    cpu = [],
    deps = ["//framework/sdk:eigen"],
)

cc_library(
    name = "graph_fixture",
    testonly = True,
    hdrs = ["graph_fixture.h"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//client/cc:testing"],
)

cc_test(
    name = "core_test",
    srcs = glob(["*_test.cc"]),
    copts = ["-O0"],
    env = {"OPFORGE_NUM_THREADS": "4"},
    deps = [
        ":graph_fixture",
        ":test_ops",
        "@gtest//:main",
    ],
)
