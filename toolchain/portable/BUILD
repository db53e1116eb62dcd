load("@rules_cc//cc:defs.bzl", "cc_library")

exports_files(["old_glibc.c"])

cc_library(
    name = "portable",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//toolchain/compile:__pkg__",
        "//tools/dist/portable:__pkg__",
    ],
)
