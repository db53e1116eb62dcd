"""Writes the small headers that stand at another library's include paths."""

def _forwarders_impl(ctx):
    headers = []
    for path, content in ctx.attr.headers.items():
        headers.append(ctx.actions.declare_file(ctx.label.name + "/" + path))
        ctx.actions.write(headers[-1], content)
    return [DefaultInfo(files = depset(headers))]

forwarders = rule(
    implementation = _forwarders_impl,
    doc = "The headers, in a folder that has the target's name.",
    attrs = {"headers": attr.string_dict(doc = "The text of each header, by its path.")},
)
