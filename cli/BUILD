load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

# CLI11 is slow to compile, so it has one source file, in a small library.
cc_library(
    name = "command_line",
    srcs = ["command_line.cc"],
    hdrs = ["command_line.h"],
    copts = ["-O0"],
    deps = ["@cli11"],
)

cc_binary(
    name = "opforge",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["command_line.*"],
    ),
    visibility = ["//visibility:public"],
    deps = [
        ":command_line",
        "//checker",
        "//checker/values",
        "//client/cc:client",
        "//framework/host/cpu",
        "//framework/host/file",
        "//framework/host/text",
        "//toolchain/compile:files",
        "//toolchain/wrappers:text",
    ],
)
