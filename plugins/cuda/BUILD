# The device type GPU, and its kernels for the standard ops. It is built where nvcc is found.

load("@cuda//:defs.bzl", "HAS_CUDA")
load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:defs.bzl", "opforge_op_library")
load(":sources.bzl", "HOST_SOURCES", "KERNEL_SOURCES")

exports_files(
    HOST_SOURCES + KERNEL_SOURCES,
    visibility = [":__subpackages__"],
)

cc_library(
    name = "headers",
    hdrs = glob(["**/*.h"]),
    visibility = [":__subpackages__"],
    deps = [
        "//framework/sdk:cuda",
        "//framework/sdk:device",
        "//plugins/standard:checks",
    ],
)

# buildifier: disable=no-effect
[opforge_op_library(
    name = "libopforge_cuda",
    srcs = HOST_SOURCES + KERNEL_SOURCES,
    cpu = [],
    nvcc_flags = [
        "-Werror=all-warnings",
        "-Xcompiler=-Wall,-Wextra,-Werror",
    ],
    deps = [":headers"],
)] if HAS_CUDA else []

# Empty without the CUDA Toolkit.
filegroup(
    name = "plugin",
    srcs = [":libopforge_cuda.so"] if HAS_CUDA else [],
    visibility = [
        "//tests/devices:__pkg__",
        "//tools/dist:__pkg__",
    ],
)
