load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "wrappers",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//client/c:__pkg__"],
    deps = [
        "//framework/base",
        "//framework/host/registry",
        "//framework/host/spec",
        "//toolchain/compile:files",
    ],
)

cc_test(
    name = "naming_test",
    size = "small",
    srcs = ["naming_test.cc"],
    deps = [
        ":wrappers",
        "@gtest//:main",
    ],
)
