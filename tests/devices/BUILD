# One set of tests runs on the simulated GPUs and on real ones, where it is skipped if there are none.

load("@cuda//:defs.bzl", "HAS_CUDA")
load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "on_any_gpu",
    testonly = True,
    srcs = [
        "functions_test.cc",
        "kernels_test.cc",
        "sessions_test.cc",
    ],
    hdrs = ["device_fixture.h"],
    copts = ["-O0"],
    deps = [
        "//tests/core:graph_fixture",
        "@gtest//:main",
    ],
    alwayslink = True,
)

cc_test(
    name = "simulator_test",
    srcs = ["simulator_test.cc"],
    copts = ["-O0"],
    data = [
        "//plugins/cuda/simulator:my_op.so",
        "//plugins/cuda/simulator:simulator.so",
        "//tests/functions:simulated_ops.so",
    ],
    env = {
        "OPFORGE_FUNCTIONS_PLUGIN": "tests/functions/simulated_ops.so",
        "OPFORGE_GPU_PLUGIN": "plugins/cuda/simulator/simulator.so",
        "OPFORGE_MY_PLUGIN": "plugins/cuda/simulator/my_op.so",
        "OPFORGE_NUM_THREADS": "3",
    },
    deps = [
        ":on_any_gpu",
        "//framework/sdk",
    ],
)

cc_test(
    name = "cuda_test",
    data = [
        "//plugins/cuda:plugin",
        "//tests/functions:gpu_ops.so",
    ],
    env = {
        "OPFORGE_FUNCTIONS_PLUGIN": "tests/functions/gpu_ops.so",
        "OPFORGE_GPU_PLUGIN": "plugins/cuda/libopforge_cuda.so" if HAS_CUDA else "",
    },
    tags = [
        "local",  # The sandbox hides the driver's device files.
        "noasan",
        "notsan",
        "noubsan",
    ],
    deps = [":on_any_gpu"],
)
