"""Bazel macros for op authors. They work from any workspace; see docs/building.md."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load(":generate.bzl", "opforge_generate")

def _label(name):
    return str(Label(name))

def _only(kwargs, names):
    return {name: kwargs[name] for name in names if name in kwargs}

_COMMON = ["tags", "testonly", "visibility"]

def opforge_op_library(name, srcs = [], deps = [], copts = [], **kwargs):
    """Ops and kernels in two forms: the plugin `NAME.so`, and the library `NAME` to link in.

    Args:
      name: Of the library. All of it is linked, although nothing refers to its symbols.
      srcs: As for cc_library.
      deps: As for cc_library. `opforge/op.h` needs none. The ops of any opforge_op_library here
        become part of the plugin.
      copts: As for cc_library.
      **kwargs: Other attributes of cc_library.
    """
    sdk = _label("//framework/sdk")
    cc_library(
        name = name,
        srcs = srcs,
        copts = ["-fvisibility=hidden"] + copts,
        deps = deps + [name + "_sdk"],
        alwayslink = True,
        linkstatic = True,
        **kwargs
    )

    # Bazel refuses a label that is in `deps` twice, and the caller may list the SDK too.
    cc_library(name = name + "_sdk", deps = [sdk], visibility = ["//visibility:private"])
    exports = _label("//tools/bazel:plugin.lds")
    cc_binary(
        name = name + ".so",
        linkopts = ["-Wl,--version-script=$(location {})".format(exports)],
        linkshared = True,
        deps = [name, exports],
        **_only(kwargs, _COMMON)
    )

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
