"""Writes a header for each include path in include_paths.bzl."""

load(":include_paths.bzl", "ABSEIL", "EIGEN", "EXTRAS", "TENSORFLOW", "UNSUPPORTED")

_UMBRELLA = '#include "opforge/tensorflow.h"\n'

_UNSUPPORTED = '#error "OpForge does not support {}; see docs/porting.md"\n'

# Programs share the include folder with plugins, and one that uses the real Abseil must get it. A
# program's code is compiled as a position-independent executable, or not position-independent.
_ABSEIL = """\
#if (defined(OPFORGE_SYSTEM_ABSEIL) || defined(__PIE__) || !defined(__PIC__)) && \\
    !defined(OPFORGE_COMPAT_ABSEIL_H_) && __has_include_next(<{path}>)
#pragma GCC system_header
#include_next <{path}>
#else
#include "opforge/{header}"
#endif
"""

def _contents():
    files = {}
    for prefix in ["", "third_party/"]:
        files.update({prefix + path: _UMBRELLA for path in TENSORFLOW})
        for header, paths in EXTRAS.items():
            extra = '#include "opforge/compat/{}"\n'.format(header)
            files.update({prefix + path: _UMBRELLA + extra for path in paths})
        for what, paths in UNSUPPORTED.items():
            files.update({prefix + path: _UNSUPPORTED.format(what) for path in paths})
    for path in EIGEN:
        files["third_party/eigen3/" + path] = _UMBRELLA + '#include "{}"\n'.format(path)
    for header, paths in ABSEIL.items():
        own = header if header == "logging.h" else "compat/" + header
        files.update({path: _ABSEIL.format(path = path, header = own) for path in paths})
    return files

def _forwarders_impl(ctx):
    headers = []
    for path, content in _contents().items():
        headers.append(ctx.actions.declare_file(ctx.label.name + "/" + path))
        ctx.actions.write(headers[-1], content)
    return [DefaultInfo(files = depset(headers))]

forwarders = rule(
    implementation = _forwarders_impl,
    doc = "The headers, in a folder that has the target's name.",
)
