"""Building CUDA sources for the simulator, with the C++ compiler."""

load("//tools/bazel:defs.bzl", "opforge_op_library")

def simulated_op_library(name, srcs, deps = [], **kwargs):
    """As opforge_op_library, for sources that launch their kernels through opforge/cuda.h.

    Args:
      name: Of the library, and with ".so" of the plugin.
      srcs: C++ and CUDA sources, and headers.
      deps: As for cc_library.
      **kwargs: Other attributes of cc_library.
    """
    sources = []
    for source in srcs:
        if source.endswith(".cu"):
            copy = "{}_{}.cc".format(name, source.replace(":", "/").split("/")[-1][:-len(".cu")])
            native.genrule(name = "copy_" + copy, srcs = [source], outs = [copy], cmd = "cp $< $@")
            source = copy
        sources.append(source)
    opforge_op_library(
        name = name,
        testonly = True,
        srcs = sources,
        # It is only ever tested, so it is better quick to compile than quick to run.
        copts = ["-include", "cuda_runtime.h", "-O1"],
        cpu = [],
        deps = deps + ["//plugins/cuda/simulator:headers"],
        **kwargs
    )
