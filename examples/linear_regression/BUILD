load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "linear_regression",
    srcs = ["linear_regression.cc"],
    deps = ["//client/cc/ops"],
)
