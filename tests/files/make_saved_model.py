"""Has TensorFlow write the SavedModel that the tests of every client load.

usage: python tests/files/make_saved_model.py tests/files/saved_model
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import tensorflow as tf

X = tf.TensorSpec([None, 2], name="x")
IDS = tf.TensorSpec([None], tf.int32, name="ids")
NUMBER = tf.TensorSpec([], tf.int32, name="n")


def build_for_tensorflow(source: Path, folder: str) -> Any:
    library = f"{folder}/{source.stem}.so"
    flags = [*tf.sysconfig.get_compile_flags(), *tf.sysconfig.get_link_flags()]
    subprocess.run(["g++", "-w", "-shared", "-fPIC", source, "-o", library, *flags], check=True)
    return tf.load_op_library(library)


class Model(tf.Module):
    def __init__(self, custom_ops: Any) -> None:
        self.custom_ops = custom_ops
        self.w = tf.Variable([[1.0, -2.0], [3.0, 4.0]], name="w")
        self.words = tf.Variable(["zero", "", "two"], name="words")
        self.total = tf.Variable(10, name="total")
        self.seen = tf.Variable([7], shape=[None], name="seen")
        self.offset = tf.constant([0.5, 0.25])
        keys = tf.lookup.KeyValueTensorInitializer([1, 2], [3, 4])
        self.table = tf.lookup.StaticHashTable(keys, -1)

    @tf.function
    def layer(self, x: Any) -> Any:
        return x @ self.w, tf.unstack(x, axis=1)[1]

    @tf.function(input_signature=[X, IDS])
    def serve(self, x: Any, ids: Any) -> Any:
        once, column = self.layer(x)
        y = self.layer(once)[0] + self.offset
        return {"y": y, "column": column, "words": tf.gather(self.words, ids), "x": x}

    @tf.function(input_signature=[NUMBER])
    def count(self, n: Any) -> Any:
        before = self.total.read_value()
        self.total.assign_add(n)
        self.seen.assign(tf.concat([self.seen, [n]], 0))
        return {"before": before, "after": self.total.read_value(), "seen": self.seen.read_value()}

    @tf.function(input_signature=[IDS])
    def lookup(self, ids: Any) -> Any:
        found, values = self.custom_ops.file_lookup(self.w.handle, ids, missing=-1.5)
        return {"found": found, "values": values + tf.reduce_sum(self.w)}

    @tf.function(input_signature=[NUMBER])
    def unsupported(self, n: Any) -> Any:
        factor = tf.cond(n > 0, lambda: tf.linalg.cholesky(self.w), lambda: self.w * 2)
        (steps,) = tf.while_loop(lambda i: i < n, lambda i: (i + 1,), [0])
        self.seen.scatter_update(tf.IndexedSlices([n], [0]))
        return {"factor": factor, "entry": self.table[steps]}


def save(path: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        model = Model(build_for_tensorflow(Path(__file__).with_name("lookup_op.cc"), folder))
    others = {name: getattr(model, name) for name in ("count", "lookup", "unsupported")}
    tf.saved_model.save(model, path, signatures={"serving_default": model.serve, **others})


if __name__ == "__main__":
    save(sys.argv[1])
