"""What the C++ headers declare outside `detail`, and their macros."""

import json
import re
from collections.abc import Iterator
from typing import Any

from . import Product

# The wrappers in ops.h follow from the standard ops, and cuda.h needs a toolkit.
HEADERS = ["op", "device", "eigen", "client", "nn", "testing"]
PUBLIC_MACROS = (
    r"REGISTER_(?!TYPED_TEST)\w+|OP_REQUIRES\w*|OPFORGE_RETURN_IF_ERROR|OPFORGE_HOST_DEVICE"
)
FUNCTIONS = {"FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXConversionDecl"}
TEMPLATES = {"FunctionTemplateDecl", "ClassTemplateDecl", "TypeAliasTemplateDecl"}
NAMES = {"EnumConstantDecl", "FieldDecl", "TypeAliasDecl", "TypedefDecl", "UsingDecl", "VarDecl"}


def _spelling(qual_type: str) -> str:
    """A type of `detail` may be swapped for another that takes the same arguments."""
    return "_" if "detail::" in qual_type else qual_type.replace("opforge::", "")


def _calls(node: Any, name: str) -> Iterator[str]:
    """One for each number of arguments, so that a parameter with a default is an addition."""
    parameters = [n for n in node.get("inner", []) if n["kind"] == "ParmVarDecl"]
    types = [_spelling(n["type"]["qualType"]) for n in parameters]
    result = _spelling(node["type"]["qualType"].split("(")[0].strip())
    const = " const" * bool(re.search(r"\) const\b", node["type"]["qualType"]))
    for count in range(sum("init" not in n for n in parameters), len(types) + 1):
        yield f"{name}({', '.join(types[:count])}){const} -> {result}"


class _Walker:
    def __init__(self) -> None:
        self._hidden_classes: dict[str, Any] = {}

    def declaration(self, node: Any, scope: str) -> Iterator[str]:
        kind, own_name, inner = node["kind"], node.get("name", ""), node.get("inner", [])
        # A member that is defined outside its class has been seen within it.
        is_out_of_line = "parentDeclContextId" in node and kind != "CXXRecordDecl"
        if node.get("isImplicit") or node.get("explicitlyDeleted") or is_out_of_line:
            return
        name = f"{scope}::{own_name}".strip(":")
        if kind == "NamespaceDecl" and own_name == "detail":
            self._hidden_classes |= {n.get("name"): n for n in inner if "definitionData" in n}
        elif kind in ("NamespaceDecl", "EnumDecl"):
            for child in inner:
                yield from self.declaration(child, name)
        elif kind in TEMPLATES:
            pattern = next(n for n in inner if n.get("name") == own_name or n["kind"] in FUNCTIONS)
            yield from self.declaration(pattern, scope)
        elif kind == "CXXRecordDecl" and "definitionData" in node:
            yield name
            yield from self._members(node, name)
        elif kind in FUNCTIONS:
            yield from _calls(node, name)
        elif kind in NAMES and not name.endswith("_"):
            yield name

    def _members(self, record: Any, scope: str) -> Iterator[str]:
        for base in (base for base in record.get("bases", []) if base["access"] == "public"):
            spelt = base["type"]["qualType"]
            if hidden := self._hidden_classes.get(spelt.partition("detail::")[2]):
                own = (f"{scope}::{hidden['name']}(", f"{scope} requires")
                yield from (x for x in self._members(hidden, scope) if not x.startswith(own))
            else:
                yield f"{scope} derives from {_spelling(spelt)}"
        access = "private" if record["tagUsed"] == "class" else "public"
        pure = []
        for node in record["inner"]:
            if node["kind"] == "AccessSpecDecl":
                access = node["access"]
            elif access != "private":
                yield from self.declaration(node, scope)
            if node.get("pure"):
                pure.append(node["name"])
        if record["definitionData"].get("isPolymorphic"):
            yield f"{scope} requires overrides of ({', '.join(sorted(pure))})"


def declarations(product: Product) -> Iterator[str]:
    source = product.scratch / "headers.cc"
    source.write_text("".join(f'#include "opforge/{name}.h"\n' for name in HEADERS))
    clang = ["clang++", "-std=c++17", "-I", product.tree / "include", source]
    for name in re.findall(rf"#define ({PUBLIC_MACROS})\b", product.output_of(*clang, "-E", "-dM")):
        yield f"macro {name}"

    dump = ["-fsyntax-only", "-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=opforge"]
    walker = _Walker()
    for document in re.split(r"\n(?=\{\n)", product.output_of(*clang, *dump)):
        node = json.loads(document)
        if node["kind"] == "NamespaceDecl":
            yield from (fact.removeprefix("opforge::") for fact in walker.declaration(node, ""))
