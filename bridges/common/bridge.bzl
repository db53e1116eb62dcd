"""The rule for a bridge's native library."""

load("@rules_cc//cc:defs.bzl", "cc_binary")

def bridge_library(name, deps = [], tags = []):
    """Builds libopforge_NAME.so from the package's sources, to be installed beside libopforge.so.

    It exports only what `exports.lds` names, and is never unloaded, as frameworks keep its callbacks.

    Args:
      name: The framework's name.
      deps: Dependencies besides //bridges/common.
      tags: Tags for each target.
    """
    linked = "lib{}_unplaced.so".format(name)
    cc_binary(
        name = linked,
        srcs = native.glob(["*.cc", "*.h"], exclude = ["*_test.cc"]),
        copts = ["-fno-plt", "-fvisibility=hidden"],
        linkopts = [
            "-Wl,--version-script,$(location exports.lds)",
            "-Wl,--no-undefined",
            "-Wl,-z,nodelete",
        ],
        linkshared = True,
        tags = tags,
        deps = deps + ["exports.lds", "//bridges/common"],
    )
    native.genrule(
        name = name,
        srcs = [linked],
        outs = ["libopforge_{}.so".format(name)],
        cmd = "patchelf --set-rpath '$$ORIGIN' --output $@ $<",
        tags = tags,
        visibility = ["//visibility:public"],
    )
