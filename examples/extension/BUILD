load("@opforge//tools/bazel:defs.bzl", "opforge_op_library")

opforge_op_library(
    name = "smooth",
    srcs = [
        "smooth.cc",
        "smooth_spec.cc",
    ],
    cpu = [],
    deps = ["@opforge//framework/compat/torch"],
)
