"""The ops whose results depend on more than their inputs: placeholders, variables and streams."""

import numpy as np
import opforge
import pytest
from opforge import ops

from .cases.random import philox


@pytest.fixture
def session():
    with opforge.Graph(), opforge.Session() as session:
        yield session


def variable(session, value, **attrs):
    value = np.float32(value)
    made = ops.variable_v2(shape=value.shape, dtype=np.float32, **attrs)
    session.run(ops.assign(made, value))
    return made


def test_a_placeholder_gives_what_is_fed_and_asks_for_it_otherwise(session):
    x = opforge.placeholder(np.int32, [None], name="x")
    assert session.run(ops.neg(x), {x: [1, 2]}).tolist() == [-1, -2]
    with pytest.raises(opforge.Error, match=r"placeholder 'x'.*int32 and shape \[\?\]"):
        session.run(ops.neg(x))


def test_a_no_op_runs_its_control_inputs(session):
    total = variable(session, 1)
    with opforge.control_dependencies([ops.assign_add(total, 2.0)]):
        group = ops.no_op()
    assert session.run(group) is None
    assert session.run(total) == 3


def test_variables_with_one_name_in_one_container_are_one(session):
    first, second = (variable(session, value, shared_name="v") for value in (1, 2))
    other = variable(session, 3, shared_name="v", container="elsewhere")
    assert session.run([first, second, other]) == [2, 2, 3]


def test_a_variable_with_no_value_cannot_be_read_or_updated(session):
    empty = ops.variable_v2(shape=[], dtype=np.float32, name="weights")
    for use, message in [(ops.neg(empty), "weights"), (ops.assign_add(empty, 1.0), "no value")]:
        with pytest.raises(opforge.errors.FailedPreconditionError, match=message):
            session.run(use)


def test_an_update_changes_neither_the_first_value_nor_one_that_was_read(session):
    first = opforge.constant([1.0, 2.0])
    weights = ops.variable_v2(shape=[2], dtype=np.float32)
    session.run(ops.assign(weights, first))
    read = session.run(weights)
    assert session.run(ops.apply_gradient_descent(weights, 1.0, first)).tolist() == [0, 0]
    assert read.tolist() == session.run(first).tolist() == [1, 2]


def test_only_an_unvalidated_assignment_changes_a_shape(session):
    weights, fed = variable(session, [1, 2]), opforge.placeholder(np.float32)
    feeds = {fed: [3.0]}
    for change in [ops.assign, ops.assign_sub, lambda v, x: ops.apply_gradient_descent(v, 1.0, x)]:
        with pytest.raises(opforge.Error, match=r"has shape \[2\], but its update has shape \[1\]"):
            session.run(change(weights, fed), feeds)
    assert session.run(weights).tolist() == [1, 2]
    assert session.run(ops.assign(weights, fed, validate_shape=False), feeds).tolist() == [3]


def test_a_step_that_is_refused_changes_no_variable(session):
    weights = variable(session, [1, 2])
    accum = ops.variable_v2(shape=[2], dtype=np.float32)
    with pytest.raises(opforge.errors.FailedPreconditionError):
        session.run(ops.apply_momentum(weights, accum, 1.0, [1.0, 1.0], 0.5))
    assert session.run(weights).tolist() == [1, 2]


def test_a_running_mean_decays_to_zero_and_not_to_a_subnormal_number(session):
    weights, accum = variable(session, 1), variable(session, np.finfo(np.float32).tiny)
    session.run(ops.apply_momentum(weights, accum, 1.0, 0.0, 0.9))
    assert session.run(accum) == 0


def test_the_references_generator_gives_the_published_words():
    assert philox(0, 0) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]


@pytest.mark.parametrize("seed", [0, 7])
def test_each_run_draws_anew_and_a_new_session_repeats_only_with_a_seed(session, seed):
    draw = ops.random_uniform([8], dtype=np.float32, seed=seed)
    first, second, again = (s.run(draw).tolist() for s in (session, session, opforge.Session()))
    assert first != second
    assert (again == first) == (seed != 0)


def test_a_sum_may_take_one_tensor_several_times(session):
    x = ops.neg([1.0, 2.0])
    assert session.run(ops.add_n([x, x, x, x])).tolist() == [-4, -8]


def test_an_earlier_result_is_only_written_over_when_nothing_else_reads_it(session):
    first = ops.bias_add([[1.0, 2.0]], [10.0, 20.0])
    last = ops.bias_add(first, [100.0, 200.0])
    assert session.run(last).tolist() == [[111, 222]]
    assert [x.tolist() for x in session.run([first, last])] == [[[11, 22]], [[111, 222]]]
