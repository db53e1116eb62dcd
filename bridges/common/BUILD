load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//bridges:__subpackages__"])

# What the native bridges share, on the C API alone.
cc_library(
    name = "common",
    srcs = [
        "kernel.cc",
        "ops.cc",
    ],
    hdrs = [
        "kernel.h",
        "ops.h",
    ],
    copts = ["-fvisibility=hidden"],
    deps = [
        "//client/c",
        "//framework/base",
    ],
)

filegroup(
    name = "sources",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//visibility:public"],
)
