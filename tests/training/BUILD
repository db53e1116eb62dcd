# Gradients and nets from C and C++. The Python files test the installed product.

load("@rules_cc//cc:defs.bzl", "cc_test")

cc_test(
    name = "training_test",
    srcs = ["training_test.cc"],
    copts = ["-O0"],
    deps = [
        "//client/cc:testing",
        "//client/cc/ops",
        "//user_ops:soft_cap",
        "@gtest//:main",
    ],
)

cc_test(
    name = "c_api_test",
    srcs = ["c_api_test.c"],
    deps = ["//client/c"],
)
