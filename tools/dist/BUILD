load("@onnxruntime//:found.bzl", "FOUND")
load("@opforge_target//:defs.bzl", "EXTRA_RPATH")
load("//:version.bzl", "VERSION")
load(":tree.bzl", "installer")

exports_files(["install.sh"])

[
    genrule(
        name = name + "_with_version",
        srcs = [name + ".in"],
        outs = [name],
        cmd = "sed 's/@VERSION@/{}/' $< >$@".format(VERSION),
    )
    for name in [
        "OpForgeConfigVersion.cmake",
        "opforge.pc",
    ]
]

# An empty archive, for the build lines of TensorFlow's ops that name its library.
genrule(
    name = "empty_archive",
    outs = ["libtensorflow_framework.a"],
    cmd = "echo '!<arch>' >$@",
)

# The command, made to find its library in the installed tree and not in Bazel's folders.
genrule(
    name = "command",
    srcs = ["//cli:opforge"],
    outs = ["opforge"],
    cmd = "patchelf --set-rpath '$$ORIGIN/../lib{}' --output $@ $<".format(EXTRA_RPATH),
)

installer(
    name = "install",
    files = {
        "OpForgeAddImage.cmake": "lib/cmake/OpForge",
        "OpForgeConfig.cmake": "lib/cmake/OpForge",
        ":OpForgeConfigVersion.cmake": "lib/cmake/OpForge",
        ":libtensorflow_framework.a": "lib",
        ":opforge.pc": "lib/pkgconfig",
        "//bridges/common:sources": "share/opforge/bridges/common",
        "//bridges/jax:sources": "share/opforge/bridges/jax",
        "//client/c:graph_libraries": "lib",
        "//client/c:libopforge.so": "lib",
        "//client/go": "go",
        "//client/go:op_package": "go/op",
        "//framework/sdk:libm/cmath": "include/opforge/libm",
        "//toolchain/portable:old_glibc.c": "share/opforge",
        "//toolchain/watch:libopforge_watch.so": "lib/watch",
        "//tools/gdb:opforge_printers.py": "share/opforge/gdb",
        ":opforge": "bin",
        "//cli/project": "share/opforge/project",
        "@abseil//:bundled": "lib",
    },
    headers = [
        "//client/cc:client",
        "//client/cc:testing_header",
        "//client/cc/ops",
        "//framework/compat",
        "//framework/sdk",
        "//framework/sdk:cuda",
        "//framework/sdk:device",
        "//framework/sdk:eigen",
        "//framework/sdk:function",
    ],
    parts = ["//tools/dist/notices:core"],
)

# With what the demo does not need.
installer(
    name = "install_all",
    files = dict({
        "//bridges/tensorflow": "lib",
        "//bridges/torch/library:torch": "lib",
        "//distributed": "lib",
        "//distributed/ucx": "lib",
        "//framework/compat/torch:archive": "lib",
        "//plugins/cuda:plugin": "lib",
        "@grpc//:shared": "lib/cluster",
    }.items() + ([("//bridges/onnxruntime", "lib")] if FOUND else [])),
    headers = ["//framework/compat/torch:headers"],
    parts = [
        ":install",
        "//tools/dist/notices:rest",
    ],
)
