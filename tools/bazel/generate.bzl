"""The rule that runs `opforge gen`."""

load("@opforge_target//:defs.bzl", "EMULATOR")

def _opforge_generate_impl(ctx):
    out = ctx.outputs.out
    arguments = ctx.actions.args()
    if EMULATOR:
        arguments.add(ctx.executable._opforge)
    arguments.add("gen")
    arguments.add(ctx.file.plugin or "--standard")
    arguments.add("--lang", ctx.attr.language)
    arguments.add("--output", out.dirname)
    arguments.add("--name", out.basename.rpartition(".")[0])
    arguments.add_all(ctx.attr.skip, before_each = "--skip")
    if ctx.attr.namespace:
        arguments.add("--namespace", ctx.attr.namespace)

    # The plugin's own shared libraries are among its runfiles.
    inputs = ctx.attr.plugin[DefaultInfo].default_runfiles.files if ctx.attr.plugin else None
    ctx.actions.run(
        executable = EMULATOR or ctx.executable._opforge,
        tools = [ctx.executable._opforge],
        arguments = [arguments],
        inputs = depset(ctx.files.plugin, transitive = [inputs] if inputs else []),
        outputs = [out],
        # Under a sanitizer, what the plugin leaks is for its tests to find.
        env = {"ASAN_OPTIONS": "detect_leaks=0"},
        mnemonic = "OpForgeGen",
    )

opforge_generate = rule(
    implementation = _opforge_generate_impl,
    doc = "One generated file for a plugin's ops or, with no plugin, for the built-in ones.",
    attrs = {
        "language": attr.string(mandatory = True),
        "namespace": attr.string(),
        "out": attr.output(mandatory = True),
        "plugin": attr.label(allow_single_file = [".so"]),
        "skip": attr.string_list(),
        # It loads the plugin, so it is built as the plugin is. That also spares a second build of
        # the library.
        "_opforge": attr.label(default = "//cli:opforge", executable = True, cfg = "target"),
    },
)
