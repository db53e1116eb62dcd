"""The record lets additions through on request, and nothing else."""

import pytest

from .record import SurfaceError, hold


@pytest.fixture
def record(tmp_path):
    path = tmp_path / "record.txt"
    path.write_text("a at 0\nc at 8\n")
    return path


def test_an_addition_fails_until_it_is_recorded(record):
    facts = ["c at 8", "b at 16", "a at 0"]
    with pytest.raises(SurfaceError, match=r"(?s)OPFORGE_UPDATE_FROZEN=1.*\+ b at 16"):
        hold(record, facts)
    hold(record, facts, add_new=True)
    assert record.read_text() == "a at 0\nb at 16\nc at 8\n"
    hold(record, facts)


@pytest.mark.parametrize("add_new", [False, True])
@pytest.mark.parametrize("facts", [["a at 0"], ["a at 0", "c at 4"]], ids=["removal", "change"])
def test_a_loss_always_fails_and_leaves_the_record_alone(record, facts, add_new):
    with pytest.raises(SurfaceError, match="- c at 8"):
        hold(record, facts, add_new=add_new)
    assert record.read_text() == "a at 0\nc at 8\n"
