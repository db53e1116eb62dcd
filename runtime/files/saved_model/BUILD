load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "saved_model",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    visibility = [
        "//client/c:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//framework/host",
        "//framework/host/text",
        "//runtime/files",
        "//runtime/files:common",
        "//runtime/files/protobuf:header",
        "//runtime/graph",
    ],
)
