load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "reserved_ops",
    hdrs = ["reserved_ops.h"],
    visibility = ["//framework:__subpackages__"],
)
