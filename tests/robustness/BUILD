# The core under strain: random graphs, allocations that fail, and threads that swap plugins.

load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:defs.bzl", "opforge_op_library")

package(default_testonly = True)

opforge_op_library(
    name = "strain_ops",
    testonly = True,
    srcs = ["strain_ops.cc"],
    copts = ["-O1"],
    cpu = [],
)

cc_library(
    name = "fixture",
    hdrs = ["fixture.h"],
    data = [":strain_ops.so"],
    deps = [
        "//client/cc:testing",
        "//loader/testing:edits",
        "@gtest//:main",
    ],
)

cc_library(
    name = "failing_heap",
    srcs = ["failing_heap.cc"],
    hdrs = ["failing_heap.h"],
    copts = [
        "-fno-builtin",
        "-fno-sanitize=all",  # It runs before a sanitizer has started.
    ],
    alwayslink = True,
)

cc_test(
    name = "out_of_memory_test",
    srcs = ["out_of_memory_test.cc"],
    copts = ["-O0"],
    data = ["kept_memory.txt"],
    env = {"LSAN_OPTIONS": "suppressions=tests/robustness/kept_memory.txt"},
    deps = [
        ":failing_heap",
        ":fixture",
    ],
)

cc_test(
    name = "random_graph_test",
    srcs = [
        "model.h",
        "random_graph_test.cc",
        "random_model.h",
    ],
    copts = ["-O0"],
    data = ["//plugins/cuda/simulator:simulator.so"],
    deps = [":fixture"],
)

cc_test(
    name = "reloading_test",
    srcs = ["reloading_test.cc"],
    copts = ["-O0"],
    deps = [":fixture"],
)
