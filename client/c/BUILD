load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//:version.bzl", "VERSION")

PRIVATE = [
    "descriptions.h",
    "handles.h",
]

cc_library(
    name = "parts",
    hdrs = glob(
        ["*.h"],
        exclude = PRIVATE + ["c_api.h"],
    ),
    include_prefix = "opforge/c",
    deps = ["//framework/abi"],
)

cc_library(
    name = "headers",
    hdrs = ["c_api.h"],
    include_prefix = "opforge",
    deps = [":parts"],
)

# The only place where the runtime and the standard ops meet.
cc_binary(
    name = "libopforge.so",
    srcs = PRIVATE + glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    linkopts = [
        "-Wl,-soname,libopforge.so",
        "-Wl,--version-script,$(location exports.lds)",
        "-Wl,--no-undefined",
        # Its threads, and the release functions of its buffers, may outlive any dlclose.
        "-Wl,-z,nodelete",
    ],
    linkshared = True,
    local_defines = ['OPFORGE_VERSION=\\"{}\\"'.format(VERSION)],
    visibility = ["//visibility:public"],
    deps = [
        "exports.lds",
        ":headers",
        "//framework/host",
        "//loader",
        "//plugins/standard",
        "//runtime/graph",
        "//runtime/session",
        "//toolchain/compile",
        "//toolchain/wrappers",
    ],
)

cc_library(
    name = "c",
    srcs = [":libopforge.so"],
    visibility = ["//visibility:public"],
    deps = [":headers"],
)
