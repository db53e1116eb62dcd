load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "nn",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//client/c:__pkg__"],
    deps = [
        "//framework/host",
        "//runtime/graph",
        "//runtime/session",
    ],
)
