load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "loader",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    linkopts = ["-ldl"],
    visibility = [
        "//client/c:__pkg__",
        "//distributed:__pkg__",
        "//loader/testing:__pkg__",
        "//tests/fuzz:__pkg__",
    ],
    deps = [
        "//framework/base",
        "//framework/host/cpu",
        "//framework/host/file",
        "//framework/host/function",
        "//framework/host/registry",
        "//framework/host/spec",
        "//framework/host/text",
        "@xxhash",
    ],
)

cc_test(
    name = "loader_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    copts = ["-O0"],
    data = ["//loader/testing:libraries"],
    linkopts = ["-rdynamic"],
    deps = [
        ":loader",
        "//framework/host/spec/testing",
        "//loader/testing:plugin_files",
        "@gtest//:main",
    ],
)
