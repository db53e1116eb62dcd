load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "matmul",
    srcs = ["matmul.cc"],
    copts = ["-O0"],
    deps = ["//client/cc/ops"],
)
