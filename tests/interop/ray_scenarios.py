"""What test_ray.py looks at, all on one local Ray, which is slow to start. Writes it as JSON."""

import contextlib
import gc
import io
import json
import os
import shutil
import sys
import time
from pathlib import Path

import local_ray
import map_dataset
import opforge
import opforge.ray
import train_on_ray


def error_of(call):
    try:
        call()
    except opforge.Error as error:
        return f"{type(error).__name__}: {error}"
    return None


def training():
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        losses = train_on_ray.main()
    plugin = opforge.load(sources=[local_ray.ROOT / "user_ops/swish.cc"])
    net = train_on_ray.make_net(plugin, soft_placement=True)
    local = [net.step(train_on_ray.batch(step)) for step in range(train_on_ray.STEPS)]
    return {"losses": losses, "local": local, "printed": printed.getvalue()}


def shipping(original, folder):
    plugin = opforge.load_op_library(shutil.copy(original, folder / "gone.so"))
    os.remove(folder / "gone.so")
    with opforge.Graph() as graph:
        y = plugin.zero_out([5, 4, 3])
    with opforge.ray.cluster(ps=0, workers=1, plugins=[plugin]) as cluster:
        (pid,) = cluster.wait()["worker"]
        seen = {
            "result": opforge.Session(graph, cluster.target).run(y).tolist(),
            "plain": error_of(lambda: opforge.Session(graph, cluster.target.split("?")[0])),
        }
    deadline = time.monotonic() + 60
    while os.path.exists(f"/proc/{pid}") and time.monotonic() < deadline:
        time.sleep(0.1)
    left = [f"/proc/{pid}", cluster.target.split("=")[1]]
    return {**seen, "left": [path for path in left if os.path.exists(path)]}


def target_only():
    target = opforge.ray.cluster(ps=0, workers=1, cpus_per_task=0.5).target
    gc.collect()
    with opforge.Graph() as graph:
        y = opforge.ops.add(1, 2)
    return opforge.Session(graph, target).run(y).tolist()


if __name__ == "__main__":
    local_ray.start()
    report = Path(sys.argv[1])
    seen = {
        "training": training(),
        "shipping": shipping(sys.argv[2], report.parent),
        "too_many": error_of(lambda: opforge.ray.cluster(workers=9, timeout=1)),
        "dataset": map_dataset.main(),
        "target_only": target_only(),  # Last, as its cluster stays.
    }
    report.write_text(json.dumps(seen))
