load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "functions",
    srcs = glob(["*.cc"]),
    # None of these changes any value, and with them the functions' loops vectorise.
    copts = [
        "-ftree-vectorize",
        "-fno-trapping-math",
        "-fno-math-errno",
    ],
    visibility = ["//plugins/standard:__pkg__"],
    deps = [
        "//framework/sdk",
        "//framework/sdk:function",
    ],
    alwayslink = True,
)
