import json
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def planted(build_plugin):
    return build_plugin(HERE / "planted_ops.cc", name="planted ops")


@pytest.fixture(scope="session")
def sound(build_plugin):
    return build_plugin(HERE / "sound_ops.cc", name="sound")


@pytest.fixture(scope="session")
def check(opforge):
    """check(*arguments, status=0) -> the reports of `opforge check --json`, by op."""

    def run_check(*arguments, **options):
        printed = opforge("check", "--json", *arguments, **options).stdout
        return {op["name"]: op for op in json.loads(printed)["ops"]}

    return run_check
