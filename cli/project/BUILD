# What `opforge new` writes, with @NAME@ and @VERSION@ filled in.
filegroup(
    name = "project",
    srcs = glob(["*.in"]),
    visibility = ["//tools/dist:__pkg__"],
)
