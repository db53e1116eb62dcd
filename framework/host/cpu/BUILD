load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "cpu",
    srcs = [
        "cpu.cc",
        "usable_cpus.cc",
    ],
    hdrs = [
        "active_isa.h",
        "cpu.h",
        "spin.h",
        "usable_cpus.h",
    ],
    linkopts = ["-ldl"],
    visibility = [
        "//cli:__pkg__",
        "//framework/host:__subpackages__",
        "//loader:__pkg__",
        "//plugins/standard/dense:__pkg__",
        "//toolchain/compile:__pkg__",
    ],
    deps = ["//framework/base"],
)

cc_test(
    name = "cpu_test",
    size = "small",
    srcs = ["cpu_test.cc"],
    copts = ["-O0"],
    deps = [
        ":cpu",
        "@gtest//:main",
    ],
)
