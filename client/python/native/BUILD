load("@rules_cc//cc:defs.bzl", "cc_binary")

# opforge._core. In the package, libopforge.so is in the folder lib beside it.
cc_binary(
    name = "_core.so",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    copts = [
        "-fno-plt",
        "-fvisibility=hidden",
    ],
    linkopts = [
        "-Wl,-rpath,$$ORIGIN/lib",
        "-Wl,--version-script,$(location exports.lds)",
    ],
    linkshared = True,
    deps = [
        "exports.lds",
        "//client/c",
        "//framework/base",
        "@python//:nanobind",
        "@python//:numpy",
    ],
)
