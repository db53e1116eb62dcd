load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "spec",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = [
        "//client/c:__pkg__",
        "//framework/host:__subpackages__",
        "//loader:__subpackages__",
        "//runtime:__subpackages__",
        "//toolchain:__subpackages__",
    ],
    deps = [
        "//framework/base",
        "//framework/host/text",
    ],
)

cc_test(
    name = "spec_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    copts = ["-O0"],
    deps = [
        ":spec",
        "//framework/host/spec/testing",
        "@gtest//:main",
    ],
)
