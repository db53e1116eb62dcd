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
    visibility = ["//checker:__pkg__"],
    deps = [
        "//framework/base",
        "@json",
    ],
)

# From JSON to an op's inputs and attrs, and back.
VALUES = [
    "json_attr",
    "json_element",
    "json_tensor",
    "op_arguments",
    "tensor_source",
]

cc_library(
    name = "values",
    srcs = [name + ".cc" for name in VALUES],
    hdrs = [name + ".h" for name in VALUES],
    visibility = [
        "//tests/fuzz:__pkg__",
        "//checker:__pkg__",
    ],
    deps = [
        ":json",
        "//client/cc:client",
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
        ] + [name + ".*" for name in VALUES],
    ),
    visibility = ["//visibility:public"],
    deps = [
        ":command_line",
        ":json",
        ":values",
        "//client/cc:client",
        "//framework/host/cpu",
        "//toolchain/compile:files",
        "//toolchain/wrappers:text",
        "//checker",
    ],
)
