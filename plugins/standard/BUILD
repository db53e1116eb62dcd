load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "standard",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    copts = [
        # Vectorises the loops that are marked `omp simd`, and no others. It links no OpenMP.
        "-fopenmp-simd",
        # Neither changes any value, and with them selections and square roots vectorise.
        "-fno-trapping-math",
        "-fno-math-errno",
    ],
    visibility = ["//client/c:__pkg__"],
    deps = [
        "//framework/sdk",
        "//plugins/standard/dense",
        "//plugins/standard/dense:cpu",
        "//plugins/standard/gradients",
    ],
    alwayslink = True,
)
