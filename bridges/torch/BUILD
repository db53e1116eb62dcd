load("@rules_cc//cc:defs.bzl", "cc_library")

# PyTorch's tensors are reached through Python, so this is a part of the module opforge._core.
cc_library(
    name = "torch",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    copts = [
        "-fno-plt",
        "-fvisibility=hidden",
    ],
    linkstatic = True,
    visibility = ["//client/python/native:__pkg__"],
    deps = ["//client/python/native:bindings"],
    alwayslink = True,
)
