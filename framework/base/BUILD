load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "base",
    hdrs = glob(["*.h"]),
    include_prefix = "opforge/base",
    visibility = ["//:__subpackages__"],
    deps = ["//framework/abi"],
)

cc_test(
    name = "base_test",
    srcs = ["base_test.cc"],
    copts = ["-O0"],
    deps = [
        ":base",
        "@gtest//:main",
    ],
)
