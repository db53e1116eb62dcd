exports_files([
    "cpu_note.cc",
    "plugin.lds",
])

config_setting(
    name = "optimised",
    values = {"compilation_mode": "opt"},
    visibility = ["//visibility:public"],
)
