"""The samples of docs/rdma.md run."""

import contextlib
import dataclasses


def test_the_samples_run(root, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(root)
    from tests.docs.pages import blocks_of
    from tests.docs.reader import Reader

    blocks = [block for block in blocks_of(root / "docs/rdma.md") if block.marker == "run by"]
    assert blocks
    with contextlib.closing(Reader(tmp_path)) as reader:
        for block in blocks:
            reader.follow(dataclasses.replace(block, argument=""))
