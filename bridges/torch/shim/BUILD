load("@rules_cc//cc:defs.bzl", "cc_library")

# What the bridge in Python shares with libopforge_torch.so.
cc_library(
    name = "shim",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = [
        "-fno-plt",
        "-fvisibility=hidden",
    ],
    linkstatic = True,
    visibility = ["//bridges/torch:__subpackages__"],
    deps = ["//client/cc:parts"],
)
