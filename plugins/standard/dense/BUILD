load("@rules_cc//cc:defs.bzl", "cc_library")

# What the other families of ops use too.
SHARED = [
    "cpu.h",
    "rounding.h",
]

cc_library(
    name = "cpu",
    hdrs = SHARED,
    visibility = ["//plugins/standard:__subpackages__"],
    deps = [
        "//framework/host/cpu",
        "//framework/sdk",
    ],
)

cc_library(
    name = "dense",
    srcs = glob(["*.cc"]),
    hdrs = glob(
        ["*.h"],
        exclude = SHARED,
    ),
    copts = [
        # At -O2, g++ only vectorises loops whose length it knows.
        "-ftree-vectorize",
        # This changes no value, and with it selections vectorise.
        "-fno-trapping-math",
    ],
    visibility = ["//plugins/standard:__subpackages__"],
    deps = [
        ":cpu",
        "//framework/sdk",
        "//plugins/standard:checks",
        "//plugins/standard/dense/simd",
    ],
    alwayslink = True,
)
