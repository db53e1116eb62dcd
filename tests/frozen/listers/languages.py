"""The Go module and the jar, as their own tools see them."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from . import Product


def go(product: Product) -> list[str]:
    lister, module = Path(__file__).with_name("exports.go"), product.tree / "go"
    return product.output_of("go", "run", lister, module, module / "op").splitlines()


def java(product: Product) -> Iterator[str]:
    product.output_of(product.root / "client/java/build.sh", product.tree)
    jar = product.tree / "java/opforge.jar"
    with zipfile.ZipFile(jar) as archive:
        classes = [x.removesuffix(".class") for x in archive.namelist() if x.endswith(".class")]
    listed = product.output_of("javap", "-protected", "-cp", jar, *classes)
    listed = re.sub(r"\b(opforge|java\.lang)\.", "", listed)
    for head, body in re.findall(r"^public (.*) \{\n((?:  .*\n)*)\}", listed, re.MULTILINE):
        name = re.search(r"(?:class|interface) ([\w$]+)", head)[1]
        members = [line.strip(" ;") for line in body.splitlines()]
        yield head
        yield from (f"{name}: {member}" for member in members)
        if head.startswith(("interface", "abstract")):
            yield f"{name} requires {sum('abstract ' in member for member in members)} overrides"
