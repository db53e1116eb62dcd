# XLA's header comes with jaxlib and changes with it, so opforge.jax compiles these files on first
# use.
filegroup(
    name = "sources",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//tools/dist:__pkg__"],
)
