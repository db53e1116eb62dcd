# Tensors between tasks over UCX. It is built where UCX's headers are found, and links no UCX.

load("@rules_cc//cc:defs.bzl", "cc_binary")
load("@ucx//:found.bzl", "HAS_UCX")
load("//:version.bzl", "VERSION")

# buildifier: disable=no-effect
[cc_binary(
    name = "libopforge_ucx.so",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    copts = ["-O1"],
    linkopts = [
        "-Wl,--version-script,$(location exports.lds)",
        "-Wl,--no-undefined",
        "-Wl,--strip-debug",
        "-Wl,-z,nodelete",
        "-ldl",
        "-pthread",
    ],
    linkshared = True,
    local_defines = ['OPFORGE_VERSION=\\"{}\\"'.format(VERSION)],
    deps = [
        "exports.lds",
        "//distributed:fabric",
        "@ucx//:headers",
    ],
)] if HAS_UCX else []

# This is empty without UCX's headers.
filegroup(
    name = "ucx",
    srcs = [":libopforge_ucx.so"] if HAS_UCX else [],
    visibility = ["//tools/dist:__pkg__"],
)
