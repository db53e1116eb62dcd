load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "cpu",
    hdrs = ["cpu.h"],
    visibility = ["//plugins/standard:__subpackages__"],
    deps = ["//framework/sdk"],
)
