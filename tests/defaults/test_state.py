"""State is never dropped, reset or saved halfway, and memory is not wasted."""

import os
import signal
import threading

import numpy as np
import opforge
import pytest
from opforge import errors, ops


def test_a_stateful_op_keeps_a_kernel_for_every_set_of_attrs(lib):
    x = np.float32(0)
    assert {float(lib.ticket(x, id=n)) for n in range(65536)} == {1}
    with pytest.raises(errors.ResourceExhaustedError, match="at most 65536"):
        lib.ticket(x, id=-1)
    assert {float(lib.ticket(x, id=n)) for n in range(65536)} == {2}


def test_a_stateful_op_with_a_large_tensor_attr_has_one_kernel(lib):
    table = np.arange(100_000, dtype=np.float32)
    assert [lib.table_ticket(0.0, table.copy()) for _ in range(3)] == [1, 2, 3]
    table[-1] = 0
    assert lib.table_ticket(0.0, table) == 1


def test_variables_that_are_saved_during_training_come_from_between_two_steps(tmp_path):
    ones = np.ones(20_000, np.float32)
    with opforge.Graph() as graph:
        variables = [ops.variable_v2(shape=ones.shape, dtype=np.float32) for _ in range(16)]
        start = [ops.assign(variable, ones).op for variable in variables]
        step = [ops.assign_add(variable, ones).op for variable in variables]
    trainer, reader, done = opforge.Session(graph), opforge.Session(graph), threading.Event()
    trainer.run(start)

    def train():
        while not done.is_set():
            trainer.run(step)

    thread = threading.Thread(target=train)
    thread.start()
    try:
        steps = []
        for _ in range(60):
            opforge.save_variables(trainer, tmp_path / "saved")
            opforge.restore_variables(reader, tmp_path / "saved")
            (count,) = np.unique(reader.run(variables))
            steps.append(count)
    finally:
        done.set()
        thread.join()
    assert steps[-1] > steps[0]


def test_an_interrupted_step_updates_all_parameters_or_none(python):
    script = """
        import random, signal, time, numpy as np
        from opforge import nn, ops

        class Loss(nn.Layer):
            def forward(self, x):
                return ops.mean(x * x, [0, 1])

        net = nn.Net()
        net.add_input("h0", np.float32, [None, 700])
        for i in range(12):
            net.add_layer(nn.Linear(700, 700), f"h{i}", f"h{i + 1}")
        net.add_layer(Loss(), "h12", "loss")
        net.compile(nn.Adam(0.001))
        biases = [p.value for p in net.param() if p.name.endswith("bias")]
        feeds = {"h0": np.ones((1, 700), np.float32)}

        started = time.monotonic()
        net.step(feeds)
        duration = time.monotonic() - started
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        random.seed(0)
        for _ in range(20):
            before = net.run(biases)
            try:
                signal.setitimer(signal.ITIMER_REAL, random.uniform(0.05, 0.9) * duration)
                net.step(feeds)
                signal.pause()
            except KeyboardInterrupt:
                pass
            print(sum((a != b).any() for a, b in zip(before, net.run(biases))))"""
    assert set(python(script).stdout.split()) <= {"0", "12"}


def test_an_interrupted_run_that_has_changed_a_variable_finishes(python, plugin):
    script = """
        import signal, sys, numpy as np, opforge
        from opforge import ops
        lib, ones = opforge.load_op_library(sys.argv[1]), np.ones(100, np.float32)
        with opforge.Graph(), opforge.Session(num_threads=1) as session:
            variables = [ops.variable_v2(shape=[100], dtype=np.float32) for _ in range(4)]
            session.run([ops.assign(variable, 0 * ones) for variable in variables])
            last = ops.assign_add(variables[0], ones)
            for variable in variables[1:]:
                last = ops.assign_add(variable, 2 * lib.halve_in_parallel(last))  # It is slow.
            signal.signal(signal.SIGALRM, signal.default_int_handler)
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.1)
                session.run(last)
                signal.pause()
            except KeyboardInterrupt:
                print({float(value[0]) for value in session.run(variables)})"""
    assert python(script, plugin).stdout in ("{1.0}\n", "{0.0}\n")


SAVE = """
import sys, numpy as np, opforge
from opforge import ops
with opforge.Graph(), opforge.Session() as session:
    session.run(ops.assign(ops.variable_v2(shape=[1000], dtype=np.float32), np.ones(1000, "f")))
    if sys.argv[2:]:
        import resource, signal
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    opforge.save_variables(session, sys.argv[1])
"""


def test_a_save_that_is_killed_leaves_nothing_behind(python, tmp_path):
    folder = tmp_path / "saves"
    folder.mkdir()
    (folder / "model").write_text("the earlier save")
    python(SAVE, folder / "model", "die while writing", status=-signal.SIGXFSZ)
    assert os.listdir(folder) == ["model"]
    assert (folder / "model").read_text() == "the earlier save"


def test_a_save_follows_a_dangling_link(python, tmp_path):
    (tmp_path / "latest").symlink_to("epoch1")
    python(SAVE, "latest")
    assert (tmp_path / "latest").is_symlink()
    assert (tmp_path / "epoch1").stat().st_size > 4000


@pytest.mark.parametrize(
    ("dtype", "call"),
    [
        ("uint8", "ops.sum(x, [0, 1])"),
        ("uint8", "ops.mean(x, [0])"),
        ("uint8", "ops.max(x, [1])"),
        ("float16", "ops.sum(x, [0])"),
        ("float16", "ops.arg_max(x, 1)"),
        ("float16", "ops.softmax(x)"),
        ("uint8", "ops.cast(x, np.int8)"),
    ],
)
def test_an_op_needs_little_memory_beside_its_tensors(python, dtype, call):
    script = f"""
        import resource, numpy as np
        from opforge import ops
        peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        x = np.ones((2, 2), "{dtype}")
        {call}
        x = np.ones((8192, 4096), "{dtype}")
        before = peak()
        y = {call}
        print(peak() - before - y.nbytes)"""
    assert int(python(script, env={"OPFORGE_NUM_THREADS": 2}).stdout) < 16 << 20
