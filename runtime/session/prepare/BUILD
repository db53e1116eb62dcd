load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "prepare",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["preparer.h"],
    ),
    hdrs = ["preparer.h"],
    # It runs once for each plan.
    copts = ["-Os"],
    visibility = ["//runtime/session:__pkg__"],
    deps = [
        "//framework/binding",
        "//framework/host",
        "//runtime/graph",
    ],
)
