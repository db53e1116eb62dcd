"""Facts that are read from files: header paths, protobuf schemas, and what must never be edited."""

import hashlib
import re
from collections.abc import Iterator

from . import Product

PROTOS = ["distributed/wire.proto", "runtime/files/protobuf/graph_def.proto"]
NEVER_EDITED = ["tests/files/fixtures/*", "tests/frozen/golden/v*/**/*"]


def include_paths(product: Product) -> Iterator[str]:
    """Ours, and those that stand in for TensorFlow's and Abseil's."""
    include = product.tree / "include"
    for pattern in ["opforge/*", *(f"{x}/**/*" for x in ("absl", "tensorflow", "tsl", "xla"))]:
        yield from (str(x.relative_to(include)) for x in include.glob(pattern) if x.is_file())


def protos(product: Product) -> Iterator[str]:
    for proto in PROTOS:
        text = re.sub(r"//.*", "", (product.root / proto).read_text())
        scopes = re.findall(r"^package (.*);", text, re.MULTILINE)
        for statement, end in re.findall(r"([^{};]*)([{};])", text):
            words = statement.split()
            if end == "{":
                scopes.append(words[1])
            elif end == "}":
                scopes.pop()
            elif len(scopes) > 1:
                yield f"{'.'.join(scopes)}: {' '.join(words)}"


def digests(product: Product) -> Iterator[str]:
    for pattern in NEVER_EDITED:
        for path in filter(lambda path: path.is_file(), product.root.glob(pattern)):
            digest = hashlib.sha256(path.read_bytes()).hexdigest()
            yield f"{path.relative_to(product.root)} {digest[:16]}"
