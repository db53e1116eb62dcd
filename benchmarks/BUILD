load("@rules_cc//cc:defs.bzl", "cc_library")

# ./dev bench builds these against the installed tree. This target keeps them compiling.
cc_library(
    name = "sources",
    srcs = [
        "graph_costs.cc",
        "many_ops.cc",
    ],
    deps = [
        "//client/cc:client",
        "//framework/sdk",
    ],
)
