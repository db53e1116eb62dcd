"""The rule that lays out the installed tree."""

def _installed_headers(library):
    """Maps paths under include/ to the headers that the library's users reach by them.

    A header that is reached only by its path from the repository's root is internal, and left out.
    """
    context = library[CcInfo].compilation_context
    folders = context.includes.to_list() + context.system_includes.to_list()
    return {
        "include/" + header.path[len(folder) + 1:]: header
        for header in context.headers.to_list()
        for folder in folders
        if header.path.startswith(folder + "/")
    }

def _installer_impl(ctx):
    files = {}
    for library in ctx.attr.headers:
        files.update(_installed_headers(library))
    for target, folder in ctx.attr.files.items():
        files.update({folder + "/" + file.basename: file for file in target.files.to_list()})

    script = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = script, target_file = ctx.file._script, is_executable = True)
    runfiles = ctx.runfiles(root_symlinks = {"tree/" + path: file for path, file in files.items()})
    for part in ctx.attr.parts:
        runfiles = runfiles.merge(part[DefaultInfo].default_runfiles)
    return [DefaultInfo(executable = script, runfiles = runfiles)]

installer = rule(
    implementation = _installer_impl,
    doc = "A program that copies a tree of files to the folder that is its argument.",
    attrs = {
        "files": attr.label_keyed_string_dict(allow_files = True, doc = "Files, and their folders."),
        "headers": attr.label_list(providers = [CcInfo], doc = "Taken with their dependencies."),
        "parts": attr.label_list(doc = "Other installers, whose trees this one adds to."),
        "_script": attr.label(default = "//tools/dist:install.sh", allow_single_file = True),
    },
    executable = True,
)
