load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

# What protobuf/ shares with the rest.
COMMON = [
    "content.cc",
    "content.h",
    "crc32c.cc",
    "crc32c.h",
    "elements.h",
    "graph_file.h",
    "saved_model_file.h",
    "sorted_table.cc",
    "sorted_table.h",
]

cc_library(
    name = "common",
    srcs = [name for name in COMMON if name.endswith(".cc")],
    hdrs = [name for name in COMMON if name.endswith(".h")],
    visibility = [":__subpackages__"],
    deps = [
        "//framework/base",
        "//framework/host/text",
    ],
)

cc_library(
    name = "files",
    srcs = glob(
        ["*.cc"],
        exclude = COMMON + ["*_test.cc"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = COMMON,
    ),
    copts = ["-O1"],
    visibility = [
        "//client/c:__pkg__",
        "//distributed:__pkg__",
        "//runtime:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":common",
        "//framework/host",
        "//framework/host/text",
        "//runtime/graph",
        "//runtime/session",
        "@json",
    ],
)

cc_test(
    name = "files_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    copts = ["-O0"],
    deps = [
        ":files",
        "//runtime/files/protobuf",
        "@gtest//:main",
    ],
)
