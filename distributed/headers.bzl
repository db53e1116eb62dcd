"""A rule for code that is linked against a shared library and not into it."""

def _headers_impl(ctx):
    merged = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps])
    return [CcInfo(compilation_context = merged.compilation_context)]

cc_headers = rule(
    implementation = _headers_impl,
    doc = "The headers of some libraries, without their code.",
    attrs = {"deps": attr.label_list(providers = [CcInfo])},
)
