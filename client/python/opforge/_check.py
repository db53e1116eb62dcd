"""opforge.check: `opforge check` as an assertion, for a project's own tests."""

from __future__ import annotations

import base64
import dataclasses
import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from opforge import errors
from opforge._library import Library, StrPath

Example = Mapping[str, Any]


@dataclasses.dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    case: dict[str, Any]
    fits_shape_rule: bool
    command: str


@dataclasses.dataclass(frozen=True)
class OpReport:
    name: str
    source: str
    result: str
    cases: int
    valid_cases: int
    compared: list[str]
    findings: list[Finding]
    notes: list[str]


@dataclasses.dataclass(frozen=True)
class Report:
    """The result of `opforge check --json`, with the ops by name. str() gives the text report."""

    ops: dict[str, OpReport]
    text: str = dataclasses.field(repr=False)

    def __str__(self) -> str:
        return self.text


def _as_json(value: object) -> object:
    """Converts a value that the json module cannot serialise."""
    if isinstance(value, np.ndarray | np.generic):
        is_text = value.dtype.kind in "OSUT"
        dtype = "string" if is_text else value.dtype.name
        return {"dtype": dtype, "shape": value.shape, "values": value.ravel().tolist()}
    if isinstance(value, complex):
        return {"real": value.real, "imag": value.imag}
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return {"base64": base64.b64encode(value).decode()}
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        return np.dtype(value).name
    if isinstance(value, Mapping):
        return dict(value)
    raise errors.ArgumentTypeError(f"An example cannot hold {value!r}.")


def _repeated(option: str, values: str | Iterable[StrPath]) -> list[str]:
    each = [values] if isinstance(values, str) else values
    return [f"{option}={os.fsdecode(value)}" for value in each]


def _run(arguments: list[str]) -> tuple[Report, bool]:
    program = os.path.join(os.path.dirname(__file__), "bin", "opforge")
    command = [program, "check", "--json", *arguments]
    done = subprocess.run(command, capture_output=True, check=False)
    if not done.stdout:
        kind = errors.InvalidArgumentError if done.returncode == 2 else errors.LoadError
        raise kind(done.stderr.decode(errors="replace").partition("\nSee `opforge")[0].strip())
    printed = json.loads(done.stdout)
    ops = {
        op["name"]: OpReport(**{**op, "findings": [Finding(**each) for each in op["findings"]]})
        for op in printed["ops"]
    }
    return Report(ops, printed["text"]), done.returncode == 0


def check(
    library: Library | StrPath,
    *,
    ops: str | Iterable[str] = (),
    examples: Mapping[str, Example | Sequence[Example]] | None = None,
    ignore: str | Iterable[str] = (),
    plugins: Sequence[Library | StrPath] = (),
    seed: int = 1,
    effort: float = 1,
    timeout: float = 2,
    strict: bool = True,
    prefix: str = "",
    lazy_binding: bool = False,
) -> Report:
    """Tests a plugin's ops in child processes, and raises a CheckError if it finds a bug.

    The arguments are the options of `opforge check`. `examples` maps op names to valid inputs and
    attrs, as in {"Pad": [{"x": np.ones(3), "width": 2}]}. An op that could not be fully checked is
    also a failure, unless `strict` is false, because a passing test would hide the gap.
    """
    __tracebackhide__ = True  # pytest then shows the failure at the caller.
    libraries = [each for each in (library, *plugins) if isinstance(each, Library)]
    is_lazy = lazy_binding or any(each._options.lazy_binding for each in libraries)
    arguments = [
        *_repeated("--op", ops),
        *_repeated("--ignore", ignore),
        *_repeated("--plugin", plugins),
        *(f"--seed={seed}", f"--effort={effort}", f"--timeout={timeout}"),
        *["--strict"] * bool(strict),
        *_repeated("--prefix", prefix or ()),
        *["--lazy-binding"] * is_lazy,
    ]
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        if examples:
            json.dump(examples, file, default=_as_json)
            file.flush()
            arguments.append(f"--examples={file.name}")
        report, has_passed = _run([*arguments, "--", os.fsdecode(library)])
    if has_passed:
        return report
    error = errors.CheckError(report.text)
    error.report = report
    raise error
