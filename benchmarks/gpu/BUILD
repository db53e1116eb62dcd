# What ./dev gpu-bundle times.

load("@cuda//:defs.bzl", "HAS_CUDA")
load("@rules_cc//cc:defs.bzl", "cc_binary")

# buildifier: disable=no-effect
[cc_binary(
    name = "gpu_speed",
    srcs = ["gpu_speed.cc"],
    deps = [
        "//client/cc:client",
        "//framework/sdk:cuda",
        "@cuda//:runtime",
    ],
)] if HAS_CUDA else []
