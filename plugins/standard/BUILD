load("@rules_cc//cc:defs.bzl", "cc_library")

CHECKS = [
    "arguments",
    "shape_checks",
]

HEADERS = [name + ".h" for name in CHECKS + [
    "element_types",
    "function_kernel",
]]

SOURCES = [name + ".cc" for name in CHECKS]

# What kernels for other devices share with these.
cc_library(
    name = "checks",
    srcs = SOURCES,
    hdrs = HEADERS,
    visibility = ["//plugins:__subpackages__"],
    deps = ["//framework/sdk"],
)

cc_library(
    name = "standard",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = HEADERS + SOURCES,
    ),
    copts = [
        # Vectorises the loops that are marked `omp simd`, and no others. It links no OpenMP.
        "-fopenmp-simd",
        # Neither changes any value, and with them selections and square roots vectorise.
        "-fno-trapping-math",
        "-fno-math-errno",
    ],
    visibility = ["//client/c:__pkg__"],
    deps = [
        ":checks",
        "//framework/sdk",
        "//plugins/standard/dense",
        "//plugins/standard/dense:cpu",
        "//plugins/standard/dense/fused",
        "//plugins/standard/equation",
        "//plugins/standard/functions",
        "//plugins/standard/gradients",
    ],
    alwayslink = True,
)
