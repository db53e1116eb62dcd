"""Maps a plugin's op over a Ray dataset. That needs no OpForge server."""

from typing import Any

import local_ray
import opforge
import ray


def main() -> list[dict[str, Any]]:
    plugin = opforge.load(sources=[local_ray.ROOT / "user_ops/swish.cc"])

    # The library is pickled with its code, so Ray's workers need neither its file nor a compiler.
    def activate(batch: dict[str, Any]) -> dict[str, Any]:
        x = batch["id"] / 100 - 5
        return {"x": x, "y": plugin.swish(x)}

    dataset = ray.data.range(1000, override_num_blocks=4).map_batches(activate)
    rows: list[dict[str, Any]] = dataset.take_all()
    print("The lowest point is ({x:.2f}, {y:.4f}).".format(**min(rows, key=lambda row: row["y"])))
    return rows


if __name__ == "__main__":
    local_ray.start()
    main()
