load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//bridges:__subpackages__"])

SOURCES = [
    "kernel.cc",
    "ops.cc",
]

HEADERS = [
    "kernel.h",
    "ops.h",
]

# The code that the native bridges share. It uses only the C API.
cc_library(
    name = "common",
    srcs = SOURCES,
    hdrs = HEADERS,
    copts = ["-fvisibility=hidden"],
    deps = ["//client/cc:parts"],
)

# The part that the JAX bridge compiles on first use.
filegroup(
    name = "sources",
    srcs = SOURCES + HEADERS,
    visibility = ["//tools/dist:__pkg__"],
)
