load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "graph",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = [
        "//client/c:__pkg__",
        "//runtime:__subpackages__",
    ],
    deps = [
        "//framework/binding",
        "//runtime/device",
    ],
)
