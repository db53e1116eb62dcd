load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

package(
    default_testonly = True,
    default_visibility = ["//loader:__pkg__"],
)

cc_library(
    name = "edits",
    hdrs = ["edits.h"],
    visibility = ["//tests/robustness:__pkg__"],
    deps = ["@gtest"],
)

cc_library(
    name = "plugin_files",
    hdrs = ["plugin_files.h"],
    deps = [
        ":edits",
        "//loader",
        "@gtest",
    ],
)

filegroup(
    name = "libraries",
    srcs = [
        ":dependent.so",
        ":exposed.so",
        ":libhelper.so",
        ":probe.so",
        ":unresolved.so",
    ],
    visibility = [
        "//loader:__pkg__",
        "//tests/fuzz:__pkg__",
    ],
)

cc_binary(
    name = "probe.so",
    srcs = ["probe.c"],
    linkshared = True,
    deps = ["//framework/abi"],
)

cc_binary(
    name = "libhelper.so",
    srcs = ["helper.c"],
    linkshared = True,
)

cc_binary(
    name = "dependent.so",
    srcs = [
        "probe.c",
        ":libhelper.so",
    ],
    linkopts = ["-Wl,-rpath,$$ORIGIN/lib"],
    linkshared = True,
    local_defines = ["CALLS_HELPER"],
    deps = ["//framework/abi"],
)

cc_binary(
    name = "unresolved.so",
    srcs = ["probe.c"],
    linkopts = ["-Wl,-z,lazy"],
    linkshared = True,
    local_defines = ["CALLS_HELPER"],
    deps = ["//framework/abi"],
)

cc_binary(
    name = "exposed.so",
    srcs = ["exposed.cc"],
    linkshared = True,
    deps = ["//framework/sdk"],
)
