load("@rules_cc//cc:defs.bzl", "cc_library")

# The work of `opforge check` and `opforge diff`, on the public C API alone. It has no static
# initialiser, so that the other commands start no later for it.
cc_library(
    name = "checker",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    visibility = ["//cli:__pkg__"],
    deps = [
        "//checker/values",
        "//client/cc:client",
        "//framework/host/text",
    ],
)
