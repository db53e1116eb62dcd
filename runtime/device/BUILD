load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "device",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = [
        "//client/c:__pkg__",
        "//runtime:__subpackages__",
        "//tests/fuzz:__pkg__",
    ],
    deps = [
        "//framework/host",
        "//framework/host/text",
        "//runtime:factory_registry",
    ],
    alwayslink = True,  # For the registrars.
)
