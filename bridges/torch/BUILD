load("@rules_cc//cc:defs.bzl", "cc_library")

# The part of the module opforge._core that runs kernels on PyTorch's tensors.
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
    deps = [
        "//bridges/torch/shim",
        "//client/python/native:bindings",
    ],
    alwayslink = True,
)
