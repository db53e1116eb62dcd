"""Makes a static library for inference, with only the ops that some graphs need."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from link import Linker
from needs import Needs
from selection import compile_selected

_SOURCE_ENDINGS = (".cc", ".cpp", ".cxx", ".c")
# A session itself puts these ops in the place of several nodes.
_FUSED = "plugins/standard/dense/fused/"


def parse_arguments(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev static", description=__doc__)
    parser.add_argument(
        "inputs",
        nargs="+",
        type=Path,
        metavar="GRAPH|SOURCE",
        help="a graph's file, a SavedModel's folder, or a source of your own ops",
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--target", choices=["aarch64"], help="by default, this machine")
    parser.add_argument("--flag", action="append", default=[], help="as in --flag=-Iinclude")
    options = parser.parse_intermixed_args(words)
    for path in options.inputs:
        if not path.exists():
            parser.error(f"there is no {path}")
    options.sources = [path for path in options.inputs if path.suffix in _SOURCE_ENDINGS]
    options.graphs = [path.resolve() for path in options.inputs if path not in options.sources]
    if not options.graphs:
        parser.error("no graph was given")
    if len({graph.stem for graph in options.graphs}) != len(options.graphs):
        parser.error("two graphs have the same name, so one's copy would replace the other's")
    if any(graph.parent == options.output.resolve() for graph in options.graphs):
        parser.error(
            "the output folder gets copies of the graphs, so it must not hold them already"
        )
    return options


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def compile_ops(opforge: Path, options: argparse.Namespace, scratch: Path) -> list[Path]:
    """Compiles the user's sources with the flags that `opforge build` has for them."""
    machine = ["--target", options.target] if options.target else ["--cpu=x86-64"]
    if not options.target and output_of("uname", "-m").strip() == "aarch64":
        machine = []
    sources = [source.resolve() for source in options.sources]
    flags = [re.sub(r"^-I(?!/)", lambda _: f"-I{Path.cwd()}/", flag) for flag in options.flag]
    build: list[str | Path] = [opforge, "build", "--compile-commands", *machine, *sources, *flags]
    subprocess.run(build, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
    objects = []
    for number, entry in enumerate(json.loads((scratch / "compile_commands.json").read_text())):
        objects.append(scratch / f"op{number}.o")
        subprocess.run([*entry["arguments"], "-o", objects[-1]], cwd=scratch, check=True)
    return objects


def convert_graphs(opforge: Path, options: argparse.Namespace) -> Needs:
    """Writes each graph in the form that the library reads, and returns what they all need."""
    plugin = []
    if options.sources:
        built = output_of(opforge, "build", *options.sources, *options.flag)
        plugin = ["--plugin", built.strip()]
    needs = Needs()
    for graph in options.graphs:
        copy = options.output / f"{graph.stem}.pb"
        output_of(opforge, "graph", graph, *plugin, "-o", copy)
        needs.add(copy.read_bytes())
    return needs


def objects_of(opforge: Path, ops: set[str], objects: list[Path]) -> list[Path]:
    """Returns the objects that define the standard ones among `ops`. Each has their kernels too."""
    standard = json.loads(output_of(opforge, "inspect", "--standard", "--json"))["ops"]
    sources = {op["source"].split(":")[0] for op in standard if op["name"] in ops}
    sources.add(_FUSED + "product_ops.cc")
    if "plugins/standard/dense/conv.cc" in sources:
        sources.add(_FUSED + "convolution_ops.cc")
    patterns = [f"{source.parent}/_objs/*/{source.stem}.pic.o" for source in map(Path, sources)]
    return [path for path in objects if any(map(path.match, patterns))]


def make_library(
    options: argparse.Namespace, tree: Path, listing: Path, actions: Path, libraries: Path
) -> None:
    """`tree` is this machine's OpForge. The rest are for the target: the list of Bazel's objects,
    its commands for the standard ops, and the folder with Abseil."""
    opforge = tree / "bin/opforge"
    options.output.mkdir(parents=True, exist_ok=True)
    needs = convert_graphs(opforge, options)
    root = next(folder for folder in listing.parents if folder.name == "bazel-out").parent
    objects = [root / line for line in listing.read_text().splitlines()]
    forced = objects_of(opforge, needs.ops, objects)
    archive = options.output / "libopforge_static.a"
    with tempfile.TemporaryDirectory() as folder:
        prefix = f"{options.target}-linux-gnu-" if options.target else ""
        linker = Linker(prefix, libraries, Path(folder))
        # The first link finds the sources that the ops draw in, and the second has them smaller.
        smaller = compile_selected(linker.join(forced, objects), needs, actions, root)
        linker.join(*([smaller.get(path, path) for path in paths] for paths in (forced, objects)))
        own = compile_ops(opforge, options, linker.scratch) if options.sources else []
        linker.write_archive([linker.isolate(), *own], archive)
    for part in "include/opforge", "share/licenses":
        shutil.copytree(tree / part, options.output / part, dirs_exist_ok=True)
    print(f"Wrote {archive} for these ops: {' '.join(sorted(needs.ops))}")


def main() -> None:
    """The first argument is --check, or else the four paths that make_library takes follow."""
    if sys.argv[1] == "--check":
        print(f"target={parse_arguments(sys.argv[2:]).target or ''}")
        return
    try:
        make_library(parse_arguments(sys.argv[5:]), *map(Path, sys.argv[1:5]))
    except subprocess.CalledProcessError as error:
        sys.exit(f"dev: {Path(error.cmd[0]).name} failed, so there is no library")


if __name__ == "__main__":
    main()
