load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "testing",
    testonly = True,
    hdrs = glob(["*.h"]),
    visibility = [
        "//framework/binding:__pkg__",
        "//framework/host:__subpackages__",
        "//loader:__pkg__",
    ],
    deps = [
        "//framework/base",
        "@gtest",
    ],
)
