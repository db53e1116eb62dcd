load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "abi",
    hdrs = ["plugin_abi.h"],
    include_prefix = "opforge",
    visibility = ["//visibility:public"],
)
