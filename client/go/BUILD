# The Go module's files, for the installed tree. The go tool compiles them, in its user's build.

load("//tools/bazel:generate.bzl", "opforge_generate")

package(default_visibility = ["//tools/dist:__pkg__"])

filegroup(
    name = "go",
    srcs = ["go.mod"] + glob(["*.go"]),
)

filegroup(
    name = "op_package",
    srcs = [":standard_ops"] + glob(["op/*.go"]),
)

opforge_generate(
    name = "standard_ops",
    out = "op/standard_gen.go",
    language = "go",
    namespace = "op",
    # It takes Go values, so op.go has it.
    skip = ["Const"],
)
