"""Builds a plugin once for each CPU level, and puts the images into one file."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain")
load("@opforge_target//:defs.bzl", "IS_X86")

# On aarch64 every CPU has NEON, so a plugin is compiled once.
CPU_LEVELS = ["x86-64", "x86-64-v3", "x86-64-v4"] if IS_X86 else []

_V2 = ["-msse4.2", "-mpopcnt"]
_V3 = _V2 + ["-mavx2", "-mfma", "-mf16c", "-mbmi", "-mbmi2", "-mlzcnt", "-mmovbe"]
_V4 = _V3 + ["-mavx512f", "-mavx512bw", "-mavx512cd", "-mavx512dq", "-mavx512vl"]

# The baseline adds nothing, so it shares its objects with the rest of the build.
_FLAGS = {"x86-64": [], "x86-64-v2": _V2, "x86-64-v3": _V3, "x86-64-v4": _V4}

_COPT = "//command_line_option:copt"

def _for_each_level_impl(settings, attr):
    for level in attr.cpu:
        if level not in _FLAGS:
            fail("cpu takes a list of the levels {}, but has '{}'".format(", ".join(_FLAGS), level))
    return {level: {_COPT: _FLAGS[level] + settings[_COPT]} for level in attr.cpu}

_for_each_level = transition(
    implementation = _for_each_level_impl,
    inputs = [_COPT],
    outputs = [_COPT],
)

def _plugin_for_cpu_levels_impl(ctx):
    levels = sorted(ctx.split_attr.image)
    images = [ctx.split_attr.image[level][DefaultInfo] for level in levels]
    files = [image.files.to_list()[0] for image in images]
    plugin = ctx.actions.declare_file(ctx.label.name)
    arguments = ctx.actions.args()
    for level, file in zip(levels[1:], files[1:]):
        arguments.add("--add-section", file, format = ".opforge.image.{}=%s".format(level))
    toolchain = find_cpp_toolchain(ctx)
    ctx.actions.run(
        executable = toolchain.objcopy_executable,
        arguments = [arguments.add(files[0]).add(plugin)],
        inputs = depset(files, transitive = [toolchain.all_files]),
        outputs = [plugin],
        mnemonic = "CombineImages",
    )
    runfiles = ctx.runfiles([plugin]).merge(images[0].default_runfiles)
    return [DefaultInfo(files = depset([plugin]), runfiles = runfiles)]

plugin_for_cpu_levels = rule(
    implementation = _plugin_for_cpu_levels_impl,
    doc = "The file that has the target's name; loader/plugin_file.h describes it.",
    attrs = {
        "cpu": attr.string_list(doc = "The levels."),
        "image": attr.label(cfg = _for_each_level, doc = "A cc_binary of the plugin."),
        "_allowlist_function_transition": attr.label(
            default = "@bazel_tools//tools/allowlists/function_transition_allowlist",
        ),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    toolchains = ["@bazel_tools//tools/cpp:toolchain_type"],
)
