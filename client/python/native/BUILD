load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

# opforge._core. In the package, libopforge.so is in the folder lib beside it. A RUNPATH would hide
# the interpreter's own RPATH, so a conda environment would load the system's older libstdc++, and
# `import torch` would fail.
genrule(
    name = "native",
    srcs = [":module.so"],
    outs = ["_core.so"],
    cmd = "patchelf --force-rpath --set-rpath '$$ORIGIN/lib' --output $@ $<",
)

cc_library(
    name = "bindings",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = [
        "-fno-plt",
        "-fvisibility=hidden",
    ],
    linkstatic = True,
    visibility = ["//bridges/torch:__pkg__"],
    deps = [
        "//client/cc:parts",
        "@python//:nanobind",
        "@python//:numpy",
    ],
    alwayslink = True,
)

cc_binary(
    name = "module.so",
    linkopts = ["-Wl,--version-script,$(location exports.lds)"],
    linkshared = True,
    deps = [
        "exports.lds",
        ":bindings",
        "//bridges/torch",
    ],
)
