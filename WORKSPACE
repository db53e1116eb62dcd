workspace(name = "opforge")

load("//third_party:repositories.bzl", "opforge_repositories")

opforge_repositories()
