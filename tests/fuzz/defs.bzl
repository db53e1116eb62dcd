"""A libFuzzer target. Every build compiles it, and --config=fuzz can also link and run it."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

def fuzz_target(name, deps, seeds = []):
    """Makes the test NAME from NAME.cc.

    Args:
      name: The test's, its source's, and that of its folder in seeds/.
      deps: What the source needs.
      seeds: Files to start from, beyond those in the folder.
    """
    cc_library(
        name = name + "_library",
        srcs = [name + ".cc"],
        deps = deps + [":fuzz"],
        alwayslink = True,
    )
    cc_binary(
        name = name + "_fuzzer",
        linkopts = ["-fsanitize=fuzzer"],
        tags = ["manual"],
        deps = [name + "_library"],
    )
    files = [name + "_fuzzer"] + seeds + native.glob(["seeds/{}/*".format(name)], allow_empty = True)
    native.sh_test(
        name = name,
        srcs = ["run.sh"],
        args = ["$(rootpaths {})".format(file) for file in files],
        data = files,
        tags = ["manual"],
    )
