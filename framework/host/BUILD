load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "host",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    linkopts = ["-pthread"],
    visibility = [
        "//client/c:__pkg__",
        "//runtime:__subpackages__",
    ],
    deps = [
        "//framework/base",
        "//framework/host/registry",
        "//framework/host/spec",
    ],
)
