load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "host",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    linkopts = ["-pthread"],
    visibility = [
        "//client/c:__pkg__",
        "//distributed:__pkg__",
        "//framework/binding:__pkg__",
        "//framework/host/function:__pkg__",
        "//runtime:__subpackages__",
        "//tests/fuzz:__pkg__",
    ],
    deps = [
        "//framework/base",
        "//framework/host/cpu",
        "//framework/host/registry",
        "//framework/host/spec",
        "//framework/host/text",
    ],
)

cc_test(
    name = "host_test",
    srcs = ["host_test.cc"],
    copts = ["-O0"],
    deps = [
        ":host",
        "@gtest//:main",
    ],
)
