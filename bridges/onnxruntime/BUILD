load("@onnxruntime//:found.bzl", "FOUND")
load("//bridges/common:bridge.bzl", "bridge_library")

bridge_library(
    name = "onnxruntime",
    tags = [] if FOUND else ["manual"],
    deps = ["@onnxruntime//:headers"],
)
