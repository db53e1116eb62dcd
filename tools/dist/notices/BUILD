# The notices of what the tree and the wheel bundle. README.md says what is where.

load("@cuda//:defs.bzl", "HAS_CUDA")
load("@onnxruntime//:found.bzl", "FOUND")
load("@ucx//:found.bzl", "HAS_UCX")
load("//tools/dist:tree.bzl", "installer")

package(default_visibility = ["//tools/dist:__pkg__"])

# It is a part of nanobind, and its licence is the comment that opens its header.
genrule(
    name = "robin_map",
    srcs = ["@python//:robin_map_header"],
    outs = ["robin_map/LICENSE"],
    cmd = "sed '/\\*\\//q' $< >$@",
)

installer(
    name = "core",
    files = {
        "README.md": "share/licenses",
        "@abseil//:COPYRIGHT": "share/licenses/abseil",
        "@cli11//:COPYRIGHT": "share/licenses/cli11",
        "@common_licences//:texts/Apache-2.0": "share/licenses",
        "@eigen//:licence": "share/licenses/eigen",
        "@json//:COPYRIGHT": "share/licenses/nlohmann-json",
        "@protobuf//:COPYRIGHT": "share/licenses/protobuf",
        "@xxhash//:COPYRIGHT": "share/licenses/xxhash",
    },
)

installer(
    name = "rest",
    files = dict([
        (":robin_map", "share/licenses/robin-map"),
        ("@grpc//:licences", "share/licenses/grpc"),
        ("@python//:LICENSE", "share/licenses/nanobind"),
        ("@python//:licences/numpy/LICENSE", "share/licenses/numpy"),
        ("@python//:licences/python/LICENSE", "share/licenses/python"),
    ] + (
        [("@cuda//:licence", "share/licenses/cuda")] if HAS_CUDA else []
    ) + (
        [("@onnxruntime//:NOTICE", "share/licenses/onnxruntime")] if FOUND else []
    ) + (
        [("@ucx//:NOTICE", "share/licenses/ucx")] if HAS_UCX else []
    )),
)
