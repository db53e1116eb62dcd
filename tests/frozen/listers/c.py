"""The plugin ABI and the C API, as a compiler sees them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from . import Product

# A struct that grows into its padding would meet the garbage that older callers leave there. So
# padding is a fact too, which such a field takes away.
LAYOUT_PROGRAM = r"""
#include <stddef.h>
#include <stdio.h>
#include "opforge/c_api.h"
static size_t end;
static void PadTo(const char* type, size_t offset) {
  if (offset > end) printf("%s has padding from %zu to %zu\n", type, end, offset);
}
#define FIELD(S, f, type) PadTo(#S, offsetof(S, f)); \
  printf(#S "." #f " at %zu: %s\n", offsetof(S, f), type); \
  end = offsetof(S, f) + sizeof(((S*)0)->f);
#define END(S, grows) PadTo(#S, sizeof(S)); end = 0; \
  if (!grows) printf(#S " has size %zu\n", sizeof(S));
#define VALUE(name) printf(#name " = %lld\n", (long long)(name));
int main(void) {
"""


def _clang(product: Product, *flags: str) -> str:
    include = product.tree / "include"
    return product.output_of("clang", "-xc", "-I", include, *flags, include / "opforge/c_api.h")


def _nodes(product: Product) -> list[Any]:
    return json.loads(_clang(product, "-fsyntax-only", "-Xclang", "-ast-dump=json"))["inner"]


def _ours(nodes: list[Any], kind: str) -> list[Any]:
    return [n for n in nodes if n["kind"] == kind and n.get("name", "").startswith("OF_")]


def functions(product: Product) -> list[str]:
    """The names of those that the headers declare and do not define."""
    return [n["name"] for n in _ours(_nodes(product), "FunctionDecl") if "inline" not in n]


def declarations(product: Product) -> Iterator[str]:
    nodes = _nodes(product)
    for node in _ours(nodes, "FunctionDecl") + _ours(nodes, "TypedefDecl"):
        yield f"{node['name']}: {node['type']['qualType']}"

    statements = []
    for struct in _ours(nodes, "RecordDecl"):
        name = struct["name"]
        fields = [n for n in struct.get("inner", []) if n["kind"] == "FieldDecl"]
        statements += [f'FIELD({name}, {n["name"]}, "{n["type"]["qualType"]}")' for n in fields]
        if fields:
            statements.append(f"END({name}, {int(fields[0]['name'] == 'struct_size')})")
    for enum in (node for node in nodes if node["kind"] == "EnumDecl"):
        statements += [f"VALUE({n['name']})" for n in _ours(enum["inner"], "EnumConstantDecl")]
    for name, body in re.findall(r"#define (OF_\w+)(.*)", _clang(product, "-E", "-dM")):
        yield f"macro {name}"
        if body.strip().isdigit() and name != "OF_ABI_LEVEL":
            statements.append(f"VALUE({name})")

    source, program = product.scratch / "layout.c", product.scratch / "layout"
    source.write_text("\n".join([LAYOUT_PROGRAM, *statements, "}\n"]))
    product.output_of("gcc", "-I", product.tree / "include", source, "-o", program)
    yield from product.output_of(program).splitlines()


def exported(product: Product) -> list[str]:
    listed = product.output_of("nm", "-Dgj", "--defined-only", product.tree / "lib/libopforge.so")
    return [name for name in listed.split() if not name.endswith("OPFORGE_PRIVATE")]


def symbols(product: Product) -> list[str]:
    dynamic = product.output_of("objdump", "-p", product.tree / "lib/libopforge.so")
    return [*exported(product), *(f"soname {x}" for x in re.findall(r"SONAME +(\S+)", dynamic))]
