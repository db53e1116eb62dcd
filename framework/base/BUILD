load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "base",
    hdrs = glob(["*.h"]),
    include_prefix = "opforge/base",
    visibility = ["//:__subpackages__"],
    deps = ["//framework/abi"],
)
