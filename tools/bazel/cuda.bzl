"""The rule that compiles a CUDA source with nvcc."""

load("@cuda//:defs.bzl", "ARCHITECTURES", "NVCC")

_FLAGS = ARCHITECTURES + [
    "-std=c++17",
    "-O2",
    "--expt-relaxed-constexpr",
    "-Xcompiler=-fPIC,-fvisibility=hidden",
]

def _cuda_object_impl(ctx):
    context = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps]).compilation_context
    output = ctx.actions.declare_file(ctx.label.name + ".pic.o")
    arguments = ctx.actions.args()
    arguments.add_all(_FLAGS + ctx.attr.flags)
    arguments.add_all(context.defines, format_each = "-D%s")
    arguments.add_all(depset(transitive = [context.includes, context.quote_includes]), format_each = "-I%s")
    arguments.add_all(context.system_includes, before_each = "-isystem")
    arguments.add_all(["-c", ctx.file.src, "-o", output])
    ctx.actions.run(
        executable = NVCC,
        arguments = [arguments],
        inputs = depset([ctx.file.src, ctx.file.toolkit] + ctx.files.hdrs, transitive = [context.headers]),
        outputs = [output],
        mnemonic = "CudaCompile",
        progress_message = "Compiling " + ctx.file.src.short_path,
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([output]))]

cuda_object = rule(
    implementation = _cuda_object_impl,
    doc = "An object file, for the `srcs` of a cc_library.",
    attrs = {
        "deps": attr.label_list(providers = [CcInfo], doc = "For their headers."),
        "flags": attr.string_list(doc = "More options for nvcc."),
        "hdrs": attr.label_list(allow_files = True),
        "src": attr.label(allow_single_file = True, mandatory = True),
        "toolkit": attr.label(allow_single_file = True, doc = "Changes when the compiler does."),
    },
)
