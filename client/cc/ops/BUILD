# opforge/ops.h: the wrappers of the standard ops, made as those of any plugin are.

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:generate.bzl", "opforge_generate")

opforge_generate(
    name = "header",
    out = "ops.h",
    language = "cc",
    # It takes literals, so opforge/client.h has it.
    skip = ["Const"],
)

cc_library(
    name = "ops",
    hdrs = ["ops.h"],
    include_prefix = "opforge",
    visibility = ["//visibility:public"],
    deps = ["//client/cc:client"],
)
