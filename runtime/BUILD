load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "factory_registry",
    hdrs = ["factory_registry.h"],
    visibility = [":__subpackages__"],
    deps = ["//framework/base"],
)
