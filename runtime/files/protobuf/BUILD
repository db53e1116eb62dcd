load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//:version.bzl", "VERSION")

genrule(
    name = "messages",
    srcs = [
        "graph_def.proto",
        "saved_model.proto",
        "@protobuf//:protoc",
    ],
    outs = [
        "graph_def.pb.cc",
        "graph_def.pb.h",
        "saved_model.pb.cc",
        "saved_model.pb.h",
    ],
    cmd = "$(location @protobuf//:protoc) -I$$(dirname $(location graph_def.proto))/../../.. " +
          "--cpp_out=$(RULEDIR)/../../.. runtime/files/protobuf/{graph_def,saved_model}.proto",
)

cc_library(
    name = "header",
    hdrs = ["codec.h"],
    visibility = [
        "//client/c:__pkg__",
        "//distributed:__pkg__",
        "//runtime/files/saved_model:__pkg__",
    ],
    deps = ["//runtime/files:common"],
)

# Against the system's protobuf as it is: for tests and fuzzers.
cc_library(
    name = "protobuf",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["codec.h"],
    ) + [":messages"],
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
