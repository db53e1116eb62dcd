load("@rules_cc//cc:defs.bzl", "cc_library")
load(":forwarders.bzl", "forwarders")

cc_library(
    name = "parts",
    hdrs = glob(
        ["*.h"],
        exclude = ["tensorflow.h"],
    ),
    include_prefix = "opforge/compat",
    deps = ["//framework/sdk:eigen"],
)

forwarders(name = "include")

cc_library(
    name = "compat",
    hdrs = ["tensorflow.h"],
    include_prefix = "opforge",
    includes = ["include"],
    textual_hdrs = [":include"],
    visibility = ["//visibility:public"],
    deps = [":parts"],
)
