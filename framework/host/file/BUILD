load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "file",
    srcs = ["read_file.cc"],
    hdrs = ["read_file.h"],
    visibility = [
        "//cli:__pkg__",
        "//client/c:__pkg__",
        "//distributed:__pkg__",
        "//loader:__pkg__",
        "//toolchain/compile:__pkg__",
    ],
    deps = [
        "//framework/base",
        "@abseil",
    ],
)
