load("@rules_cc//cc:defs.bzl", "cc_library")
load("//framework/compat:forwarders.bzl", "forwarders")
load(":include_paths.bzl", "torch_headers")

cc_library(
    name = "parts",
    hdrs = glob(
        ["*.h"],
        exclude = ["torch.h"],
    ),
    include_prefix = "opforge/compat/torch",
    visibility = ["//framework/compat/torch:__subpackages__"],
    deps = ["//framework/sdk"],
)

forwarders(
    name = "include",
    headers = torch_headers(),
)

cc_library(
    name = "headers",
    hdrs = ["torch.h"],
    include_prefix = "opforge",
    includes = ["include"],
    textual_hdrs = [":include"],
    visibility = ["//tools/dist:__pkg__"],
    deps = [":parts"],
)

# What an opforge_op_library with PyTorch's include paths depends on.
cc_library(
    name = "torch",
    includes = ["include/opforge/torch"],
    visibility = ["//visibility:public"],
    deps = [
        ":headers",
        "//framework/compat/torch/ops",
    ],
)

# The same code as one archive, which `opforge build` links.
genrule(
    name = "archive",
    srcs = [
        "//framework/compat/torch/aten",
        "//framework/compat/torch/ops",
    ],
    outs = ["libopforge_aten.a"],
    cmd = "(echo create $@; printf 'addlib %s\\n' $(SRCS); echo save) | $(AR) -DM",
    toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"],
    visibility = ["//tools/dist:__pkg__"],
)
