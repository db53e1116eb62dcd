load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "parts",
    hdrs = glob(
        ["*.h"],
        exclude = [
            "eigen.h",
            "op.h",
        ],
    ),
    include_prefix = "opforge/sdk",
    visibility = ["//client/cc:__pkg__"],
    deps = ["//framework/base"],
)

cc_library(
    name = "sdk",
    hdrs = ["op.h"],
    include_prefix = "opforge",
    visibility = ["//visibility:public"],
    deps = [":parts"],
)

cc_library(
    name = "eigen",
    hdrs = ["eigen.h"],
    include_prefix = "opforge",
    visibility = ["//visibility:public"],
    deps = [
        ":sdk",
        "@eigen",
    ],
)
