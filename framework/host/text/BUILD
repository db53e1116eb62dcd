load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

# The host uses Abseil through this target. No plugin or user program may depend on it.
cc_library(
    name = "text",
    hdrs = ["strings.h"],
    visibility = [
        "//checker:__subpackages__",
        "//cli:__pkg__",
        "//client/c:__pkg__",
        "//distributed:__pkg__",
        "//framework/binding:__pkg__",
        "//framework/host:__subpackages__",
        "//loader:__pkg__",
        "//runtime:__subpackages__",
        "//toolchain:__subpackages__",
    ],
    deps = ["@abseil"],
)

cc_test(
    name = "strings_test",
    size = "small",
    srcs = ["strings_test.cc"],
    copts = ["-O0"],
    deps = [
        ":text",
        "@gtest//:main",
    ],
)
