load("@rules_cc//cc:defs.bzl", "cc_library")

# The ops that a session puts in the place of several nodes. See runtime/session/prepare.
cc_library(
    name = "fused",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    copts = [
        "-ftree-vectorize",
        "-fno-trapping-math",
    ],
    visibility = ["//plugins/standard:__pkg__"],
    deps = [
        "//framework/sdk",
        "//plugins/standard:checks",
        "//plugins/standard/dense",
        "//plugins/standard/dense:cpu",
        "//plugins/standard/dense/simd",
    ],
    alwayslink = True,
)
