load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "lite",
    srcs = ["own_graph.cc"],
    hdrs = ["own_graph.h"],
    copts = ["-Os"],
    visibility = ["//client/c:__pkg__"],
    deps = ["//runtime/files:common"],
)

cc_test(
    name = "lite_test",
    size = "small",
    srcs = ["own_graph_test.cc"],
    copts = ["-O0"],
    deps = [
        ":lite",
        "//runtime/files/protobuf",
        "@gtest//:main",
    ],
)
