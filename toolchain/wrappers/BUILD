load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "text",
    srcs = ["text.cc"],
    hdrs = ["text.h"],
    visibility = ["//cli:__pkg__"],
    deps = [
        "//framework/base",
        "//framework/host/text",
    ],
)

cc_library(
    name = "wrappers",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "*_test.cc",
            "text.cc",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["text.h"],
    ),
    visibility = ["//client/c:__pkg__"],
    deps = [
        ":text",
        "//framework/base",
        "//framework/binding",
        "//framework/host/registry",
        "//framework/host/spec",
        "//framework/host/text",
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
