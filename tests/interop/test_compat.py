"""The values that tests/compat expects of TensorFlow's API are those of the real TensorFlow."""

import tensorflow as tf


def test_tensorflow_itself_prints_the_probes_expected_report(root, run, tmp_path):
    plugin = tmp_path / "probe.so"
    flags = [*tf.sysconfig.get_compile_flags(), *tf.sysconfig.get_link_flags()]
    run("g++", "-shared", "-fPIC", root / "tests/compat/probe.cc", "-o", plugin, *flags)
    report = tf.load_op_library(str(plugin)).probe().numpy().decode()
    assert report.splitlines() == (root / "tests/compat/probe.txt").read_text().splitlines()
