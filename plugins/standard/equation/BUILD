load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "equation",
    srcs = ["equation.cc"],
    hdrs = ["equation.h"],
    visibility = ["//plugins/standard:__subpackages__"],
    deps = ["//framework/sdk"],
)
