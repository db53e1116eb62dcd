load("@rules_cc//cc:defs.bzl", "cc_library")
load("//framework/compat:forwarders.bzl", "forwarders")
load(":include_paths.bzl", "tensorflow_headers")

cc_library(
    name = "parts",
    hdrs = glob(
        ["*.h"],
        exclude = ["tensorflow.h"],
    ),
    include_prefix = "opforge/compat",
    deps = ["//framework/sdk:eigen"],
)

forwarders(
    name = "include",
    headers = tensorflow_headers(),
)

cc_library(
    name = "tensorflow",
    hdrs = ["tensorflow.h"],
    include_prefix = "opforge",
    includes = ["include"],
    textual_hdrs = [":include"],
    visibility = ["//framework/compat:__pkg__"],
    deps = [":parts"],
)
