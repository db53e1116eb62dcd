load("//bridges/common:bridge.bzl", "bridge_library")

bridge_library(
    name = "torch",
    deps = ["//bridges/torch/shim"],
)
