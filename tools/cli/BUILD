load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

# CLI11 and nlohmann-json are slow to compile, so each has one source file, in a small library.
cc_library(
    name = "command_line",
    srcs = ["command_line.cc"],
    hdrs = ["command_line.h"],
    copts = ["-O0"],
    deps = ["@cli11"],
)

cc_library(
    name = "json",
    srcs = ["json.cc"],
    hdrs = ["json.h"],
    deps = [
        "//framework/base",
        "@json",
    ],
)

cc_binary(
    name = "opforge",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "command_line.*",
            "json.*",
        ],
    ),
    visibility = ["//visibility:public"],
    deps = [
        ":command_line",
        ":json",
        "//client/cc:client",
    ],
)
