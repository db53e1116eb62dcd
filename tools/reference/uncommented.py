"""Finds the public names that have no comment, in the XML that Doxygen writes.

Doxygen's own warnings cannot do this, as they have no way to excuse a copy constructor.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

# These mean what they mean everywhere. Enum values need no comment either.
CONVENTIONAL = {"struct_size", "operator=", "operator!=", "begin", "end", "value_type", "Iterator"}


def text_of(element: Element, *children: str) -> str:
    parts = (part for child in children for part in element.findall(child))
    return "".join(text for part in parts for text in part.itertext()).strip()


def comment_of(element: Element) -> str:
    return text_of(element, "briefdescription", "detaileddescription")


def place_of(element: Element) -> tuple[str, int]:
    location = element.findall("location")[0]
    return location.attrib["file"], int(location.attrib["line"])


def is_special(member: Element, class_name: str) -> bool:
    """Whether it is a destructor, a default, copy or move constructor, or deleted or defaulted."""
    name, signature = text_of(member, "name"), text_of(member, "argsstring")
    constructs = name == class_name and re.match(rf"\(((const )?{name} &&?\w*)?\)", signature)
    return bool(name.startswith("~") or constructs or signature.endswith(("=delete", "=default")))


def is_own(member: Element, compound: Element) -> bool:
    """Whether it is neither a friend class nor brought in by `using Base::Base`."""
    is_friend_class = member.get("kind") == "friend" and not text_of(member, "argsstring")
    bases = {text_of(base, ".").rpartition("::")[2] for base in compound.findall("basecompoundref")}
    return not is_friend_class and text_of(member, "name") not in bases


def uncommented_in(compound: Element) -> Iterator[tuple[str, str]]:
    scope = text_of(compound, "compoundname")
    class_name = scope.rpartition("::")[2]
    is_class = compound.get("kind") in ("class", "struct", "union")
    if is_class and (compound.get("prot") != "public" or class_name in CONVENTIONAL):
        return
    if is_class and not comment_of(compound):
        yield place_of(compound)[0], scope

    members = [
        member
        for member in compound.findall("sectiondef/memberdef[@prot='public']")
        if is_own(member, compound)
    ]
    commented = [member for member in members if comment_of(member)]
    # All the functions that one use of a macro defines are on its line, and share its comment.
    commented_lines = {place_of(member) for member in commented}
    counts = {f"num_{text_of(member, 'name')}" for member in commented}
    for member in members:
        name, kind = text_of(member, "name"), member.get("kind")
        if comment_of(member) or name in CONVENTIONAL or is_special(member, class_name):
            continue
        if kind == "function" and place_of(member) in commented_lines:
            continue
        # A field may be described by its struct's comment, and `num_xs` by the comment of `xs`.
        described = {text_of(code, ".") for code in compound.findall("*/para/computeroutput")}
        if kind == "variable" and (name in counts or name.removeprefix("num_") in described):
            continue
        yield place_of(member)[0], name if compound.get("kind") == "file" else f"{scope}::{name}"


def uncommented(xml: Path) -> list[tuple[str, str]]:
    """Returns the include path and the name of each, in order."""
    files = (ElementTree.parse(file) for file in xml.glob("*.xml"))
    compounds = (compound for file in files for compound in file.findall("compounddef"))
    return sorted({found for compound in compounds for found in uncommented_in(compound)})
