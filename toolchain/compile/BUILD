load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "files",
    srcs = ["files.cc"],
    hdrs = ["files.h"],
    visibility = [
        "//cli:__pkg__",
        "//client/c:__pkg__",
        "//toolchain:__subpackages__",
    ],
    deps = [
        "//framework/base",
        "//framework/host/file",
        "//framework/host/text",
        "@xxhash",
    ],
)

cc_library(
    name = "compile",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "*_test.cc",
            "files.cc",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["files.h"],
    ),
    linkopts = [
        "-ldl",
        "-pthread",
    ],
    visibility = ["//client/c:__pkg__"],
    deps = [
        ":files",
        "//framework/base",
        "//framework/host/cpu",
        "//framework/host/text",
        "//toolchain/portable",
    ],
)

cc_test(
    name = "compile_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":compile",
        ":files",
        "@gtest//:main",
    ],
)
