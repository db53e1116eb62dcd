load("@rules_cc//cc:defs.bzl", "cc_library")

PUBLIC = [
    "client.h",
    "nn.h",
    "testing.h",
]

cc_library(
    name = "parts",
    hdrs = glob(
        ["*.h"],
        exclude = PUBLIC,
    ),
    include_prefix = "opforge/cc",
    visibility = [
        "//bridges:__subpackages__",
        "//client/python/native:__pkg__",
    ],
    deps = [
        "//client/c",
        "//framework/base",
        "//framework/sdk:parts",
    ],
)

cc_library(
    name = "client",
    hdrs = [
        "client.h",
        "nn.h",
    ],
    include_prefix = "opforge",
    visibility = ["//visibility:public"],
    deps = [":parts"],
)

# Apart from GoogleTest, which the installed tree does not carry.
cc_library(
    name = "testing_header",
    hdrs = ["testing.h"],
    include_prefix = "opforge",
    visibility = ["//tools/dist:__pkg__"],
    deps = [":client"],
)

cc_library(
    name = "testing",
    testonly = True,
    visibility = ["//visibility:public"],
    deps = [
        ":testing_header",
        "@gtest",
    ],
)
