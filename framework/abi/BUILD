load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "abi",
    hdrs = ["plugin_abi.h"],
    include_prefix = "opforge",
    visibility = ["//visibility:public"],
)

cc_test(
    name = "abi_test",
    srcs = ["abi_test.cc"],
    copts = ["-O0"],
    deps = [
        ":abi",
        "@gtest//:main",
    ],
)
