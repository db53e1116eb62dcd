load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "registry",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = [
        "//client/c:__pkg__",
        "//distributed:__pkg__",
        "//framework/host:__subpackages__",
        "//loader:__subpackages__",
        "//runtime:__subpackages__",
        "//toolchain:__subpackages__",
    ],
    deps = [
        "//framework:reserved_ops",
        "//framework/base",
        "//framework/host/spec",
    ],
)

cc_test(
    name = "registry_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    copts = ["-O0"],
    deps = [
        ":registry",
        "//framework/host/spec/testing",
        "@gtest//:main",
    ],
)
