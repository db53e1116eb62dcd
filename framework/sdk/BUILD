load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "parts",
    hdrs = glob(
        ["**/*.h"],
        exclude = [
            "cuda.h",
            "device.h",
            "eigen.h",
            "function.h",
            "function/*.h",
            "logging.h",
            "math.h",
            "op.h",
            "random.h",
        ],
    ),
    include_prefix = "opforge/sdk",
    visibility = ["//client/cc:__pkg__"],
    deps = ["//framework/base"],
)

cc_library(
    name = "sdk",
    hdrs = [
        "logging.h",
        "math.h",
        "op.h",
        "random.h",
    ],
    include_prefix = "opforge",
    visibility = ["//visibility:public"],
    deps = [":parts"],
)

cc_library(
    name = "function_parts",
    hdrs = glob(["function/*.h"]),
    include_prefix = "opforge/sdk",
    deps = [":sdk"],
)

cc_library(
    name = "function",
    hdrs = ["function.h"],
    include_prefix = "opforge",
    visibility = ["//visibility:public"],
    deps = [":function_parts"],
)

exports_files(["libm/cmath"])

# A source gets this <cmath> only if its folder is named with -isystem.
cc_library(
    name = "libm",
    textual_hdrs = ["libm/cmath"],
    visibility = ["//visibility:public"],
    deps = [":parts"],
)

cc_library(
    name = "eigen",
    hdrs = ["eigen.h"],
    include_prefix = "opforge",
    visibility = ["//visibility:public"],
    deps = [
        ":sdk",
        "@eigen",
    ],
)

cc_library(
    name = "device",
    hdrs = ["device.h"],
    include_prefix = "opforge",
    visibility = ["//visibility:public"],
    deps = [":sdk"],
)

# This target omits CUDA's own headers. opforge_op_library adds them if there are CUDA sources.
cc_library(
    name = "cuda",
    hdrs = ["cuda.h"],
    include_prefix = "opforge",
    linkopts = ["-ldl"],
    visibility = ["//visibility:public"],
    deps = [":sdk"],
)
