"""Each part of the installed product still has all that golden/record says, and no more."""

import os
from pathlib import Path

import pytest

from .listers import Product, c, cc, command, files, languages, python
from .record import hold

RECORDS = Path(__file__).with_name("golden") / "record"
LISTERS = {
    "c": c.declarations,
    "cc": cc.declarations,
    "command": command.options,
    "go": languages.go,
    "golden_files": files.digests,
    "include_paths": files.include_paths,
    "java": languages.java,
    "protos": files.protos,
    "python": python.declarations,
    "standard_ops": command.standard_ops,
    "symbols": c.symbols,
}


@pytest.fixture
def product(root, dist, tmp_path, run):
    return Product(root, dist, tmp_path, lambda *words: run(*words).stdout)


@pytest.mark.parametrize("part", sorted({*LISTERS, *(path.stem for path in RECORDS.iterdir())}))
def test_what_is_public_only_grows(product, part):
    add_new = os.environ.get("OPFORGE_UPDATE_FROZEN") == "1"
    hold(RECORDS / f"{part}.txt", LISTERS[part](product), add_new=add_new)


def test_the_library_exports_just_the_functions_that_the_c_api_declares(product):
    assert set(c.exported(product)) == set(c.functions(product)) - {"OF_PluginManifest"}
