"""The rule that lists object files, for a link that Bazel does not make."""

def _object_list_impl(ctx):
    files = []
    for target in ctx.attr.libraries:
        for linked in target[CcInfo].linking_context.linker_inputs.to_list():
            for library in linked.libraries:
                files += library.pic_objects or []
    files += ctx.files.objects
    listing = ctx.actions.declare_file(ctx.label.name + ".txt")
    ctx.actions.write(listing, "".join([file.path + "\n" for file in files]))
    return [DefaultInfo(files = depset([listing] + files))]

object_list = rule(
    implementation = _object_list_impl,
    doc = "Builds the objects, and writes their paths from the execution root to NAME.txt.",
    attrs = {
        "libraries": attr.label_list(providers = [CcInfo], doc = "Taken with their dependencies."),
        "objects": attr.label_list(allow_files = [".o"]),
    },
)
