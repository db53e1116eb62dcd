load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "session",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = [
        "//client/c:__pkg__",
        "//distributed:__pkg__",
        "//runtime:__subpackages__",
    ],
    deps = [
        "//framework/binding",
        "//framework/host",
        "//runtime:factory_registry",
        "//runtime/device",
        "//runtime/graph",
        "//runtime/session/prepare",
    ],
    alwayslink = True,  # For the registrars.
)
