load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "standard",
    srcs = glob(["*.cc"]),
    visibility = ["//client/c:__pkg__"],
    deps = [
        "//framework/sdk",
        "//plugins/standard/dense",
        "@eigen",
    ],
    alwayslink = True,
)
