"""The command's options, and the standard ops as it describes them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from . import Product


def _section(page: str, title: str) -> list[str]:
    """The first column of the rows under a heading of the help."""
    rows = page.partition(f"\n{title}:\n")[2].partition("\n\n")[0]
    return re.findall(r"^  (\S+(?: \S+)*)", rows, re.MULTILINE)


def _options_on(page: str, command: str) -> Iterator[str]:
    required = []
    for index, row in enumerate(_section(page, "Positionals")):
        yield f"{command} takes argument {index}{' repeated' * ('...' in row)}"
        required += [f"argument {index}"] * ("REQUIRED" in row)
    for names, value in re.findall(r"^  (-[-\w,]+)((?:=| )\S+(?: \S+)*)?", page, re.MULTILINE):
        for name in names.split(","):
            yield f"{command} {name}{' VALUE' * bool(value)}"
            if "..." in value:
                yield f"{command} {name} may be repeated"
        required += names.split(",")[-1:] * ("REQUIRED" in value)
    yield f"{command} requires ({', '.join(sorted(required))})"


def _key_paths(value: Any, path: str) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _key_paths(item, path)
    elif isinstance(value, dict) and not path.endswith((".constraints", ".default")):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from _key_paths(item, f"{path}.{key}")


def _standard_library(product: Product) -> Any:
    program = product.tree / "bin/opforge"
    return json.loads(product.output_of(program, "inspect", "--standard", "--json"))


def options(product: Product) -> Iterator[str]:
    program = product.tree / "bin/opforge"
    page = product.output_of(program, "--help")
    yield from _options_on(page, "opforge")
    for name in _section(page, "Subcommands"):
        yield from _options_on(product.output_of(program, name, "--help"), f"opforge {name}")
    yield from _key_paths(_standard_library(product), "opforge inspect --json prints ")


def _attr(op: str, attr: Any) -> Iterator[str]:
    name, kind = re.match(r"(\w+): (\{.*?\}|[^=>]*)", attr["spec"]).groups()
    if attr["allowed"] is not None:
        kind = "list(choice)" if kind.startswith("list") else "choice"
    yield f"{op}.{name}: {kind.strip()}"
    yield from (f"{op}.{name} allows {value}" for value in attr["allowed"] or [])
    for key in ("default", "minimum"):
        if attr[key] is not None:
            yield f"{op}.{name} has the {key} {json.dumps(attr[key])}"


def standard_ops(product: Product) -> Iterator[str]:
    library = _standard_library(product)
    for op in library["ops"]:
        inputs, outputs = (", ".join(x["spec"] for x in op[key]) for key in ("inputs", "outputs"))
        required = ", ".join(attr["name"] for attr in op["attrs"] if attr["required"])
        yield f"{op['name']}({inputs}) -> ({outputs}) requires ({required})"
        for attr in op["attrs"]:
            yield from _attr(op["name"], attr)
    for gradient in library["gradients"]:
        yield f"{gradient['op']} {'has a' if gradient['differentiable'] else 'stops the'} gradient"
