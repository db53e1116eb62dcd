load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//:version.bzl", "VERSION")

genrule(
    name = "graph_def",
    srcs = [
        "graph_def.proto",
        "@protobuf//:protoc",
    ],
    outs = [
        "graph_def.pb.cc",
        "graph_def.pb.h",
    ],
    cmd = "$(location @protobuf//:protoc) -I$$(dirname $(location graph_def.proto))/../../.. " +
          "--cpp_out=$(RULEDIR)/../../.. runtime/files/protobuf/graph_def.proto",
)

cc_library(
    name = "header",
    hdrs = ["codec.h"],
    visibility = [
        "//client/c:__pkg__",
        "//distributed:__pkg__",
    ],
    deps = ["//runtime/files:common"],
)

# Against the system's protobuf as it is: for tests and fuzzers.
cc_library(
    name = "protobuf",
    srcs = [
        "codec.cc",
        "values.cc",
        "values.h",
        ":graph_def",
    ],
    copts = ["-O1"],
    local_defines = ['OPFORGE_VERSION=\\"{}\\"'.format(VERSION)],
    visibility = [
        "//runtime:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":header",
        "//framework/host/text",
        "@protobuf",
    ],
    alwayslink = True,
)

cc_binary(
    name = "libcodec.so",
    linkopts = [
        "-Wl,--version-script,$(location exports.lds)",
        "-Wl,--hash-style=gnu",
        "-Wl,-rpath,$$ORIGIN",
        "-Wl,-z,nodelete",
    ],
    linkshared = True,
    visibility = ["//client/c:__pkg__"],
    deps = [
        "exports.lds",
        ":protobuf",
    ],
)

exports_files(["rename.sed"])
