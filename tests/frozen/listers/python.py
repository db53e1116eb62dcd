"""The Python package, read from its source: the bridges cannot be imported without frameworks."""

import ast
from collections.abc import Iterator
from pathlib import Path

from . import Product

# Users get these from calls, and never name them.
RESULTS = {"_devices": ["Placement"], "_check": ["Finding", "OpReport", "Report"]}
NOT_CONSTRUCTED = {"Blob", "Cluster", "Library", "Operation", "Tensor"}.union(*RESULTS.values())
MACHINERY = {"__dir__", "__getattr__", "__module__", "__reduce__", "__setattr__", "__slots__"}


def _is_public(name: str) -> bool:
    return not name.startswith("_") or (name.endswith("__") and name not in MACHINERY)


def _bound_names(node: ast.AST) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    if isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        return [ast.unparse(target) for target in targets]
    return []


def _top_level(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        yield from _top_level(node.body) if isinstance(node, ast.If | ast.With) else [node]


def _signature(name: str, arguments: ast.arguments, *, is_method: bool = False) -> Iterator[str]:
    """A fact for each parameter, so that a new one with a default is an addition."""
    positional = [*arguments.posonlyargs, *arguments.args][is_method:]
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
    required = []
    for index, (parameter, default) in enumerate(
        zip(positional + arguments.kwonlyargs, defaults + arguments.kw_defaults, strict=True)
    ):
        word = f"#{index}" if parameter in arguments.posonlyargs else parameter.arg
        place = f" at {index}" * (index < len(positional))
        yield f"{name}({word}{'=' + ast.unparse(default) if default else ''}){place}"
        required += [word] * (default is None)
    for stars, parameter in (("*", arguments.vararg), ("**", arguments.kwarg)):
        if parameter:
            yield f"{name}({stars})"
    yield f"{name} requires ({', '.join(required)})"


class _Package:
    def __init__(self, folder: Path) -> None:
        self._modules: dict[str, list[ast.stmt]] = {}
        for path in sorted([*folder.rglob("*.py"), *folder.rglob("*.pyi")]):  # A stub wins.
            parts = path.relative_to(folder.parent).with_suffix("").parts
            module = ".".join(parts).removesuffix(".__init__")
            self._modules[module] = list(_top_level(ast.parse(path.read_text()).body))

    def facts(self) -> Iterator[str]:
        for module, body in self._modules.items():
            if "._" in module:
                continue
            names = [name for node in body for name in _bound_names(node)]
            if "__all__" in names:
                names = ast.literal_eval(self._find(module, "__all__")[1].value)
            for name in filter(_is_public, names):
                yield from self._describe(f"{module}.{name}", *self._find(module, name))
        for module, names in RESULTS.items():
            for name in names:
                yield from self._describe(name, *self._find(f"opforge.{module}", name))

    def _find(self, module: str, name: str) -> tuple[str, ast.AST] | None:
        """The definition of a name such as "Layer" or "_core.Output", and its module."""
        name, _, rest = name.partition(".")
        for node in self._modules.get(module, []):
            if name in _bound_names(node):
                return module, node
            for alias in node.names if isinstance(node, ast.ImportFrom) else []:
                if (alias.asname or alias.name) == name:
                    if rest:
                        return self._find(f"{node.module}.{alias.name}", rest)
                    return self._find(node.module, alias.name)
        return None

    def _describe(self, name: str, module: str, node: ast.AST) -> Iterator[str]:
        yield name
        if isinstance(node, ast.FunctionDef):
            yield from _signature(name, node.args)
        elif isinstance(node, ast.ClassDef):
            yield from self._members(name, module, node)
        elif ast.unparse(node.value).endswith(".load"):  # A method of the framework's Bridge.
            _, bridge = self._find("opforge._bridge", "Bridge")
            (load,) = (member for member in bridge.body if _bound_names(member) == ["load"])
            yield from _signature(name, load.args, is_method=True)
        elif aliased := self._find(module, ast.unparse(node.value)):
            yield from self._describe(name, *aliased)

    def _members(self, name: str, module: str, node: ast.ClassDef) -> Iterator[str]:
        for base in map(ast.unparse, node.bases):
            if base.startswith("_"):
                yield from self._members(name, *self._find(module, base))
            elif base != "NamedTuple":
                yield f"{name} derives from {base.rpartition('.')[2]}"
        is_constructed = name.rpartition(".")[2] not in NOT_CONSTRUCTED
        if is_constructed and any("dataclass" in ast.unparse(x) for x in node.decorator_list):
            fields = [x for x in node.body if isinstance(x, ast.AnnAssign)]
            names, values = [ast.arg(x.target.id) for x in fields], [x.value for x in fields]
            arguments = ast.arguments([], names, None, [], [], None, values)
            yield from _signature(name, arguments)
        for member in node.body:
            for own in filter(_is_public, _bound_names(member)):
                if own == "__init__":
                    assigned = (x for part in ast.walk(member) for x in _bound_names(part))
                    attributes = (x.removeprefix("self.") for x in assigned if x[:5] == "self.")
                    yield from (f"{name}.{x}" for x in attributes if _is_public(x))
                    if is_constructed:
                        yield from _signature(name, member.args, is_method=True)
                elif own == "code" and member.value:
                    yield f"{name}.code = {ast.unparse(member.value)}"
                else:
                    yield f"{name}.{own}"
                    is_method = isinstance(member, ast.FunctionDef) and not member.decorator_list
                    if is_method and not own.startswith("_"):
                        yield from _signature(f"{name}.{own}", member.args, is_method=True)


def declarations(product: Product) -> Iterator[str]:
    return _Package(product.tree.parent / "python/opforge").facts()
