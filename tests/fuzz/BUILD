load("@rules_cc//cc:defs.bzl", "cc_library")
load(":defs.bzl", "fuzz_target")

package(default_testonly = True)

cc_library(
    name = "fuzz",
    srcs = ["fuzz.cc"],
    hdrs = ["fuzz.h"],
    deps = ["//framework/base"],
    alwayslink = True,
)

fuzz_target(
    name = "call_values",
    deps = [
        "//checker/values",
        "//framework/sdk",
    ],
)

fuzz_target(
    name = "device_name",
    deps = ["//runtime/device"],
)

fuzz_target(
    name = "elf",
    seeds = ["//loader/testing:libraries"],
    deps = ["//loader"],
)

fuzz_target(
    name = "graph",
    deps = ["//client/c"],
)

fuzz_target(
    name = "manifest",
    deps = ["//loader"],
)

fuzz_target(
    name = "npy",
    deps = ["//runtime/files"],
)

fuzz_target(
    name = "safetensors",
    deps = ["//runtime/files"],
)

fuzz_target(
    name = "saved_model",
    deps = [
        "//framework/sdk",
        "//loader",
        "//runtime/files/protobuf",
        "//runtime/files/saved_model",
    ],
)

fuzz_target(
    name = "spec",
    deps = ["//framework/binding"],
)

# The targets are left out of //..., since they link only under --config=fuzz.
test_suite(
    name = "targets",
    tags = ["manual"],
    tests = [source.replace(".cc", "") for source in glob(
        ["*.cc"],
        exclude = ["fuzz.cc"],
    )],
)
