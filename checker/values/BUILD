load("@rules_cc//cc:defs.bzl", "cc_library")

# An op's inputs and attrs as JSON, which is how the checker's cases and the command spell them.
cc_library(
    name = "values",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//checker:__pkg__",
        "//cli:__pkg__",
        "//tests/fuzz:__pkg__",
    ],
    deps = [
        "//client/cc:client",
        "//framework/host/text",
        "@json",
    ],
)
