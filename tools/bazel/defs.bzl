"""Bazel macros for op authors. They work from any workspace; see docs/building.md."""

load("@cuda//:defs.bzl", "HAS_CUDA")
load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load(":cpu_levels.bzl", "CPU_LEVELS", "plugin_for_cpu_levels")
load(":cuda.bzl", "cuda_object")
load(":generate.bzl", "opforge_generate")

def _label(name):
    return str(Label(name))

def _only(kwargs, names):
    return {name: kwargs[name] for name in names if name in kwargs}

_COMMON = ["tags", "testonly", "visibility"]

# The flags with which `opforge build` lets loops vectorise.
_DEFAULT_COPTS = [
    "-fvisibility=hidden",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-ffp-contract=off",
    "-isystem",
    (Label("//framework/sdk").workspace_root or ".") + "/framework/sdk/libm",
]

def opforge_op_library(name, srcs = [], deps = [], copts = [], nvcc_flags = [], cpu = CPU_LEVELS, **kwargs):
    """Ops and kernels in two forms: the plugin `NAME.so`, and the library `NAME` to link in.

    Args:
      name: Of the library. All of it is linked, although nothing refers to its symbols.
      srcs: As for cc_library. Those that end in .cu or .cu.cc go to nvcc, and are left out where
        there is no CUDA Toolkit; where there is, all sources get its headers and GOOGLE_CUDA=1.
      deps: As for cc_library. `opforge/op.h` needs none. The ops of any opforge_op_library here
        become part of the plugin.
      copts: As for cc_library.
      nvcc_flags: More options for nvcc.
      cpu: The CPU levels that the plugin has code for, from the lowest. The sources and `deps` are
        compiled once for each. `[]` compiles them once, with the flags of the build.
      **kwargs: Other attributes of cc_library.
    """
    sdk = [_label("//framework/sdk"), _label("//framework/sdk:libm")]
    cuda_sources = [source for source in srcs if source.endswith((".cu", ".cu.cc"))]
    srcs = [source for source in srcs if source not in cuda_sources]
    if cuda_sources and HAS_CUDA:
        sdk += [_label("//framework/sdk:cuda"), _label("@cuda//:runtime")]
        copts = copts + ["-DGOOGLE_CUDA=1"]
        headers = [source for source in srcs if source.endswith((".h", ".cuh"))] + kwargs.get("hdrs", [])
        for source in cuda_sources:
            srcs.append("{}_{}_object".format(name, source.replace(":", "/").strip("/").replace("/", "_")))
            cuda_object(
                name = srcs[-1],
                src = source,
                hdrs = headers,
                flags = ["-DGOOGLE_CUDA=1"] + nvcc_flags,
                toolkit = _label("@cuda//:nvcc_version"),
                deps = deps + [name + "_sdk"],
                **_only(kwargs, ["tags", "testonly"])
            )
    cc_library(
        name = name,
        srcs = srcs,
        copts = _DEFAULT_COPTS + select({_label("//tools/bazel:optimised"): ["-O3"], "//conditions:default": []}) + copts,
        deps = deps + [name + "_sdk"],
        alwayslink = True,
        linkstatic = True,
        **kwargs
    )

    # Bazel refuses a label that is in `deps` twice, and the caller may list the SDK too.
    cc_library(name = name + "_sdk", deps = sdk, visibility = ["//visibility:private"])
    exports = _label("//tools/bazel:plugin.lds")
    cc_binary(
        name = name + ("_image.so" if cpu else ".so"),
        srcs = [_label("//tools/bazel:cpu_note.cc")],
        copts = copts,
        linkopts = ["-Wl,--version-script=$(location {})".format(exports)],
        linkshared = True,
        deps = [name, exports],
        **(dict(_only(kwargs, ["testonly"]), tags = ["manual"]) if cpu else _only(kwargs, _COMMON))
    )
    if cpu:
        plugin_for_cpu_levels(name = name + ".so", image = name + "_image.so", cpu = cpu, **_only(kwargs, _COMMON))

def opforge_op_wrappers(name, plugin, namespace = "", skip = [], **kwargs):
    """The library `NAME` with the C++ wrappers of a plugin's ops, and their reference `NAME.md`.

    Args:
      name: Of the library, whose header is `NAME.h`. It does not link the ops.
      plugin: The label of a plugin, as in ":my_op.so".
      namespace: For the wrappers, in place of `opforge::ops`.
      skip: Ops to leave out.
      **kwargs: Other attributes of cc_library.
    """
    for language, extension in [("cc", ".h"), ("markdown", ".md")]:
        opforge_generate(
            name = "{}_{}".format(name, language),
            out = name + extension,
            language = language,
            namespace = namespace,
            plugin = plugin,
            skip = skip,
            **_only(kwargs, _COMMON)
        )
    cc_library(name = name, hdrs = [name + ".h"], deps = [_label("//client/cc:client")], **kwargs)
