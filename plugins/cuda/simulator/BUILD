# The CUDA plugin's own sources on a simulated CUDA runtime, for tests on machines with no GPU.

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//plugins/cuda:sources.bzl", "HOST_SOURCES", "KERNEL_SOURCES")
load(":defs.bzl", "simulated_op_library")

package(default_visibility = ["//tests:__subpackages__"])

cc_library(
    name = "headers",
    testonly = True,
    srcs = ["include/last_error.cc"],
    hdrs = glob(["include/*.h"]),
    copts = ["-fvisibility=hidden"],
    includes = ["include"],
    deps = ["//framework/sdk:cuda"],
    alwayslink = True,
)

simulated_op_library(
    name = "simulator",
    srcs = glob([
        "*.cc",
        "*.h",
    ]) + ["//plugins/cuda:" + source for source in HOST_SOURCES + KERNEL_SOURCES],
    linkopts = [
        "-lblas",
        "-pthread",
    ],
    deps = ["//plugins/cuda:headers"],
)

simulated_op_library(
    name = "my_op",
    srcs = [
        "//user_ops:my_op.cc",
        "//user_ops:my_op.cu",
    ],
)
