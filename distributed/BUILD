load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//:version.bzl", "VERSION")
load(":headers.bzl", "cc_headers")

cc_library(
    name = "fabric",
    hdrs = ["fabric.h"],
    visibility = [":__subpackages__"],
    deps = ["//framework/base"],
)

# All that libopforge.so knows of this folder. It needs no gRPC.
cc_library(
    name = "header",
    hdrs = ["library.h"],
    visibility = ["//client/c:__pkg__"],
    deps = [
        ":fabric",
        "//framework/host/registry",
        "//runtime/files/protobuf:header",
    ],
)

# Their code comes from libopforge.so, so that a process has one allocator and one set of threads.
cc_headers(
    name = "runtime",
    deps = [
        ":header",
        "//framework/host",
        "//loader",
        "//runtime/files",
        "//runtime/session",
    ],
)

genrule(
    name = "wire",
    srcs = [
        "wire.proto",
        "@protobuf//:protoc",
    ],
    outs = [
        "wire.pb.cc",
        "wire.pb.h",
    ],
    cmd = "$(location @protobuf//:protoc) -I. --cpp_out=$(RULEDIR)/.. $(location wire.proto)",
)

# These are slow to compile, and so each has only the headers that it needs.
cc_library(
    name = "messages",
    srcs = ["wire.pb.cc"],
    hdrs = ["wire.pb.h"],
    copts = ["-O1"],
    deps = ["@protobuf"],
)

STREAMS = [
    "transport/address.h",
    "transport/grpc.cc",
    "transport/stream.h",
]

cc_library(
    name = "streams",
    srcs = STREAMS,
    hdrs = [name for name in STREAMS if name.endswith(".h")],
    copts = ["-O1"],
    deps = [
        "//framework/base",
        "@grpc",
    ],
)

cc_binary(
    name = "libcluster.so",
    srcs = glob(
        [
            "**/*.cc",
            "**/*.h",
        ],
        exclude = STREAMS + [
            "fabric.h",
            "library.h",
        ],
    ) + ["//client/c:libopforge.so"],
    copts = ["-O1"],
    linkopts = [
        "-Wl,--version-script,$(location exports.lds)",
        "-Wl,--hash-style=gnu",
        "-Wl,--no-undefined",
        "-Wl,--strip-debug",
        "-Wl,-z,nodelete",
    ],
    linkshared = True,
    local_defines = ['OPFORGE_VERSION=\\"{}\\"'.format(VERSION)],
    deps = [
        "exports.lds",
        ":messages",
        ":runtime",
        ":streams",
        "//framework/host/file",
        "//framework/host/text",
        "//framework/sdk",
        "@json",
    ],
)

# As it is installed: on the renamed protobuf, and with gRPC's shared libraries in lib/cluster. An
# RPATH, unlike a RUNPATH, also serves those in finding each other.
genrule(
    name = "distributed",
    srcs = [
        "//runtime/files/protobuf:rename.sed",
        ":libcluster.so",
    ],
    outs = ["libopforge_cluster.so"],
    cmd = "LC_ALL=C sed -f $(SRCS) >$@ && " +
          "patchelf --force-rpath --set-rpath '$$ORIGIN:$$ORIGIN/cluster' $@",
    visibility = ["//tools/dist:__pkg__"],
)
