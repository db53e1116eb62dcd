"""What a derived gradient does with threads and with memory."""

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose

DIGESTS = """
    import hashlib, sys
    import numpy as np, opforge

    samples, lib = map(opforge.load_op_library, sys.argv[1:])
    random = np.random.default_rng(0)
    for dtype in np.float32, np.float16:
        x, g = random.normal(size=(2, 3001, 333)).astype(dtype)
        features = random.normal(size=(9, 9, 64)).astype(dtype)
        boxes = random.uniform(0, 9, (300, 4)).astype(dtype)
        for (_, (shared,), *_) in [
            samples.rms_norm_grad(x, x[0], g),
            samples.rms_norm_grad_tangent(x, x[0], g, g[1], g),
            samples.roi_align_grad(features, boxes, samples.roi_align(features, boxes))[::-1],
            lib.leaky_grad(x, np.float32(0.1), None, g),
        ]:
            assert np.isfinite(shared).all() and shared.any()
            print(hashlib.sha256(shared.tobytes()).hexdigest())
"""

# Prints the growth of the peak of resident memory, less the size of the results.
EXTRA_BYTES = """
    import re, sys
    import numpy as np, opforge

    def resident(field):
        return 1024 * int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])

    samples, dtype, rows = opforge.load_op_library(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    x = np.ones((rows, 2816), dtype)
    samples.rms_norm_grad(x[:64], x[0], x[:64])
    before = resident("VmRSS")
    open("/proc/self/clear_refs", "w").write("5")
    (grad_x,), _ = samples.rms_norm_grad(x, x[0], x)
    print(resident("VmHWM") - before - grad_x.nbytes)
"""


def test_a_shared_gradient_has_the_same_bits_on_any_number_of_threads(python, samples, lib):
    printed = {
        python(
            DIGESTS, os.fspath(samples), os.fspath(lib), env={"OPFORGE_NUM_THREADS": threads}
        ).stdout
        for threads in (1, 2, 5)
    }
    assert len(printed) == 1
    assert len(set(printed.pop().split())) == 8


def test_a_shared_gradient_is_right_over_many_waves_of_chunks(samples, random):
    x, g = random.normal(size=(2, 3001, 2000))
    _, (grad_weight,) = samples.rms_norm_grad(x, np.ones(2000), g, eps=0, wants_x=0)
    assert_allclose(grad_weight, (g * x / np.sqrt((x * x).mean(1, keepdims=True))).sum(0))


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_gradients_extra_memory_does_not_grow_with_the_elements(python, samples, dtype):
    # Anything that is kept for each number of these 12,800 rows would take at least 70 MB.
    printed = python(EXTRA_BYTES, os.fspath(samples), dtype, 12_800, env={"OPFORGE_NUM_THREADS": 2})
    assert int(printed.stdout) < 4 << 20
