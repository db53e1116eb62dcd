"""The plugin ABI has every offset, size and constant that the first release's header has."""

import hashlib
import json
import re

import pytest

# Of the files that stand for the first release, which must never be edited.
DIGEST = "9cafe1afd573301eb85aad2fdf0f173f31ec09da92a2c4e3e5edf1046b37f467"


@pytest.fixture
def facts(run, tmp_path):
    """facts(include) -> lines about that tree's plugin_abi.h, as a C compiler sees it."""

    def of(include):
        header = include / "opforge/plugin_abi.h"
        tree = run("clang", "-xc", "-fsyntax-only", "-Xclang", "-ast-dump=json", header).stdout
        numbers = {}
        for node in json.loads(tree)["inner"]:
            name, members = node.get("name", ""), node.get("inner", [])
            fields = [member for member in members if member["kind"] == "FieldDecl"]
            for field in fields if name.startswith("OF_") else ():
                label = f"{name}.{field['name']}: {field['type']['qualType']}"
                numbers[label] = f"offsetof({name}, {field['name']})"
                if fields[0]["name"] != "struct_size":
                    numbers[f"size of {name}"] = f"sizeof({name})"
            if node["kind"] == "EnumDecl":
                numbers |= {
                    member["name"]: member["name"] for member in members if "name" in member
                }
        prints = [f'printf("{x} = %lld\\n", (long long)({y}));' for x, y in numbers.items()]
        includes = f'#include <stddef.h>\n#include <stdio.h>\n#include "{header}"\n'
        (tmp_path / "facts.c").write_text(f"{includes}int main(void) {{{''.join(prints)}}}")
        run("gcc", "facts.c", "-o", "facts", cwd=tmp_path)
        return set(run(tmp_path / "facts").stdout.splitlines())

    return of


def test_nothing_of_the_first_abi_has_moved(facts, v1, dist):
    promised = facts(v1 / "include")
    assert {"OF_FLOAT = 1", "size of OF_Tensor = 96", "OF_Tensor.data: void * = 8"} <= promised
    assert promised - facts(dist / "include") == set()


def test_nothing_of_level_2_has_moved(facts, v1, dist):
    promised = facts(v1.with_name("v2") / "include")
    assert "OF_FLOAT8_E4M3FN = 25" in promised
    assert promised - facts(dist / "include") == set()


def test_the_first_releases_files_are_unedited(v1, root):
    files = sorted(x for x in [*v1.rglob("*"), *root.glob("tests/files/fixtures/*")] if x.is_file())
    assert hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest() == DIGEST


def test_the_library_exports_just_the_functions_that_the_c_api_declares(run, dist):
    headers = "".join(path.read_text() for path in (dist / "include/opforge/c").glob("*.h"))
    declared = re.findall(r"^OF_EXPORT [^(]*?(\w+)\(", headers, re.MULTILINE)
    exported = run("nm", "-Dgj", "--defined-only", dist / "lib/libopforge.so").stdout.split()
    assert {name for name in exported if not name.endswith("OPFORGE_PRIVATE")} == set(declared)
