load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "binding",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = [
        "//client/c:__pkg__",
        "//runtime:__subpackages__",
        "//tests/fuzz:__pkg__",
        "//toolchain/wrappers:__pkg__",
    ],
    deps = ["//framework/host"],
)

cc_test(
    name = "type_rules_test",
    size = "small",
    srcs = ["type_rules_test.cc"],
    copts = ["-O0"],
    deps = [
        ":binding",
        "//framework/host/spec/testing",
        "@gtest//:main",
    ],
)
