# `bazel run //examples/lenet -- FOLDER` trains the net, and writes what it learnt into the folder.

load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "lenet",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    args = ["--plugin=$(rootpath //user_ops:swish.so)"],
    data = ["//user_ops:swish.so"],
    includes = ["."],
    linkopts = ["-lz"],
    deps = [
        "//client/cc:client",
        "@cli11",
    ],
)
