load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "ops",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    copts = [
        "-fvisibility=hidden",
        "-fvisibility-inlines-hidden",
    ],
    linkstatic = True,
    visibility = ["//framework/compat/torch:__pkg__"],
    deps = [
        "//framework:reserved_ops",
        "//framework/compat/torch/aten",
    ],
)
