load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "aten",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = [
        "-fvisibility=hidden",
        "-fvisibility-inlines-hidden",
    ],
    linkstatic = True,
    visibility = ["//framework/compat/torch:__subpackages__"],
    deps = ["//framework/compat/torch:parts"],
)
