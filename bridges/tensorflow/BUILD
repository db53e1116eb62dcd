load("//bridges/common:bridge.bzl", "bridge_library")

bridge_library(name = "tensorflow")
