load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "lower_versions",
    srcs = ["lower_versions.cc"],
    deps = ["//toolchain/portable"],
)
