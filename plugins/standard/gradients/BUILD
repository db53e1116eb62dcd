load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "gradients",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    # They run once for each node, when a graph is built.
    copts = ["-Os"],
    visibility = ["//plugins/standard:__pkg__"],
    deps = [
        "//framework/sdk",
        "//plugins/standard/equation",
    ],
    alwayslink = True,
)
