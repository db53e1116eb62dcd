load("@rules_cc//cc:defs.bzl", "cc_library")

# g++ vectorises these loops only at -O3.
cc_library(
    name = "arrays",
    srcs = ["arrays.cc"],
    hdrs = ["arrays.h"],
    copts = select({
        "//tools/bazel:optimised": ["-O3"],
        "//conditions:default": [],
    }),
    deps = [
        "//framework/base",
        "//framework/host/cpu",
    ],
)

cc_library(
    name = "function",
    srcs = glob(
        ["*.cc"],
        exclude = ["arrays.cc"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["arrays.h"],
    ),
    visibility = ["//loader:__pkg__"],
    deps = [
        ":arrays",
        "//framework/host",
    ],
)
