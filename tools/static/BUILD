load(":objects.bzl", "object_list")

filegroup(
    name = "c_api",
    srcs = ["//client/c:libopforge.so"],
    output_group = "compilation_outputs",
)

# What ./dev static chooses from.
object_list(
    name = "objects",
    libraries = ["//client/c:static"],
    objects = [":c_api"],
)
