load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//:version.bzl", "VERSION")

PRIVATE = [
    "callbacks.h",
    "companions.h",
    "cuda_plugin.h",
    "descriptions.h",
    "handles.h",
    "traces.h",
]

PARTS = [
    ":headers",
    "//distributed:header",
    "//framework/binding",
    "//framework/host/file",
    "//loader",
    "//plugins/standard",
    "//runtime/device",
    "//runtime/files",
    "//runtime/files/protobuf:header",
    "//runtime/files/saved_model",
    "//runtime/graph",
    "//runtime/nn",
    "//runtime/session",
    "//toolchain/compile",
    "//toolchain/compile:files",
    "//toolchain/wrappers",
]

GRAPH_LIBRARIES = {
    "libopforge_graphs.so": "//runtime/files/protobuf:libcodec.so",
    "libprotobuf-of.so": "@protobuf//:libprotobuf.so",
}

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
        "-Wl,-Bsymbolic-functions",
        # Abseil is installed beside it. A RUNPATH would hide the RPATH of the program that loads it.
        "-Wl,--disable-new-dtags,-rpath,$$ORIGIN",
        # Its threads, and the release functions of its buffers, may outlive any dlclose.
        "-Wl,-z,nodelete",
    ],
    linkshared = True,
    local_defines = ['OPFORGE_VERSION=\\"{}\\"'.format(VERSION)],
    visibility = ["//visibility:public"],
    deps = PARTS + ["exports.lds"],
)

# With the objects of libopforge.so, this is what the static library is made from.
cc_library(
    name = "static",
    srcs = PRIVATE + ["static/no_libraries.cc"],
    linkstatic = True,
    visibility = ["//tools/static:__pkg__"],
    deps = PARTS + ["//runtime/files/lite"],
)

# What libopforge.so opens for graph files, and so must find beside itself.
[
    genrule(
        name = "rename_" + renamed,
        srcs = [
            "//runtime/files/protobuf:rename.sed",
            original,
        ],
        outs = [renamed],
        cmd = "LC_ALL=C sed -f $(SRCS) >$@",
    )
    for renamed, original in GRAPH_LIBRARIES.items()
]

filegroup(
    name = "graph_libraries",
    srcs = GRAPH_LIBRARIES.keys(),
    visibility = ["//visibility:public"],
)

cc_library(
    name = "c",
    srcs = [":libopforge.so"],
    data = [":graph_libraries"],
    visibility = ["//visibility:public"],
    deps = [":headers"],
)
