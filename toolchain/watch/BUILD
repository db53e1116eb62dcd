load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "libopforge_watch.so",
    srcs = ["watch.c"],
    copts = ["-U_FORTIFY_SOURCE"],
    linkopts = ["-ldl"],
    linkshared = True,
    visibility = ["//tools/dist:__pkg__"],
)
