load("@opforge_target//:defs.bzl", "IS_X86")
load("@rules_cc//cc:defs.bzl", "cc_library")

# The instruction sets of ../cpu.h, by the bytes in their vectors. NEON's have 16.
FLAGS = {
    "16": [],
    "32": [
        "-mavx2",
        "-mfma",
    ],
    "64": [
        "-mavx512bw",
        "-mavx512dq",
        "-mavx512f",
        "-mavx512vl",
        "-mfma",
    ],
} if IS_X86 else {"16": []}

HEADERS = [
    "depthwise_kernels.h",
    "finish.h",
    "packed_kernels.h",
    "product_kernels.h",
    "window_kernels.h",
    "winograd_kernels.h",
]

[cc_library(
    name = "bytes_" + width,
    srcs = HEADERS + ["vector.h"] + glob(["*.cc"]),
    copts = flags + ["-ffp-contract=fast"],
    local_defines = ["OPFORGE_VECTOR_BYTES=" + width],
) for width, flags in FLAGS.items()]

cc_library(
    name = "simd",
    hdrs = HEADERS,
    visibility = ["//plugins/standard/dense:__subpackages__"],
    deps = [":bytes_" + width for width in FLAGS],
)
