"""What a core's calls do, and what is recorded of them."""

import numpy as np
import pytest
from own_operators import scratch  # noqa: F401
from plain_kernels import errors, kernel

from tilescope.cost import estimate
from tilescope.schedule.events import Kind

pytestmark = pytest.mark.usefixtures("scratch")
SAME = "definition=lambda case, x: x"
X = np.arange(20, dtype=np.float32)
ONE = "output_shape=lambda case: (1,)"


def operations(run):
    schedule = run.plan.schedule
    return [schedule.sites[site].operation for site in schedule.summary.site[schedule.summary.of(Kind.VECTOR)]]


def test_bursts_land_on_blocks_and_padding_joins_the_view():
    run = kernel(
        """
        rows = core.load(x, "x", 1, 3, bursts=2, stride=10, pad=-1)
        assert rows.shape == (2, 8)
        core.store("y", 0, x, 16)
        core.store("y", 16, rows[:, :2])
        """
    ).run(data={"x": X})
    assert run.output.tolist() == [1, 2, 3, *[-1] * 5, 11, 12, 13, *[-1] * 5, 1, 2, 11, 12] and not errors(run)
    assert [one.as_record() for one in run.plan.schedule.transfers(0)] == [
        ["load", "x", 1, 2, 3, 10],
        ["store", "y", 0, 1, 16, 0],
        ["store", "y", 16, 2, 2, 2],
    ]


def test_whole_blocks_round_up_and_that_is_only_a_note():
    run = kernel('core.store("y", 0, core.load(x, "x", 0, size, whole_blocks=True), whole_blocks=True)', SAME).run()
    assert run.report.verdict == "no faults" and "rounded_tail" in [found.name for found in run.report.of("note")]


@pytest.mark.parametrize(
    ("count", "name"), [(24, "rounded_tail"), (21, "read_out_of_bounds"), (32, "read_out_of_bounds")]
)
def test_an_exact_copy_is_a_rounded_tail_only_if_it_is_rounded_up_to_a_block(count, name):
    run = kernel(f'core.store("y", 0, core.load(x, "x", 0, {count}), size)', SAME).run()
    assert {found.name for found in run.findings} & {"rounded_tail", "read_out_of_bounds"} == {name}


def test_a_double_buffer_keeps_the_load_before():
    run = kernel(
        """
        both = core.buffer("both", 16, depth=2)
        first, second = core.load(both, "x", 0, 10), core.load(both, "x", 10, 10)
        core.store("y", 0, first)
        core.store("y", 10, second)
        """,
        SAME,
    ).run()
    assert run.report.verdict == "no faults" and run.plan.schedule.ub_bytes_used == 2 * 256 + 2 * 64


@pytest.mark.parametrize(("atomic", "expected"), [(True, 11), ("max", 5), ("min", 0)])
def test_atomic_stores_may_meet(atomic, expected):
    run = kernel(
        f'core.store("y", 0, core.load(x, "x", core.index, 1), atomic={atomic!r})',
        'outputs=[Output("y", shape=lambda case: (1,), initial=5)]',
        blocks=4,
    ).run(data={"x": X})
    assert run.output.tolist() == [expected] and not errors(run)


def test_scalar_access_and_an_update_in_place():
    run = kernel('core.set_value("x", 3, core.get_value("x", 4) * 2)', 'outputs=[Output("x")]').run(data={"x": X})
    assert run.output[2:5].tolist() == [2, 8, 4] and X[3] == 3 and not errors(run)


def test_vector_work_is_recorded_once_for_each_instruction():
    run = kernel(
        """
        piece = core.load(x, "x", 0, size)
        y[:size] = np.exp(piece) * 2
        y[:size] += np.where(piece > 1, piece, 0)
        y[0] = piece.astype(np.float64).sum()
        x.fill(0)
        core.store("y", 0, y, size)
        """
    ).run()
    assert operations(run) == ["exp", "multiply", "greater", "where", "add", "cast", "add.reduce", "fill"]
    assert estimate(run.plan).busy["vector"] > 0


def test_a_buffer_acts_as_an_array():
    run = kernel(
        """
        core.load(x, "x", 0, size, pad=0)
        x[24:] = 0
        y[:] = x
        y += np.maximum(x, 10)
        y[:size] = np.concatenate([y, x])[:size] + len(x) + sum(1 for _ in x) + np.sum(x) - x.max()
        core.store("y", 0, y, size)
        """
    ).run(data={"x": X})
    assert np.array_equal(run.output, X + np.maximum(X, 10) + 128 + 190 - 19) and not errors(run)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int32", "uint8"])
@pytest.mark.parametrize(
    "value",
    ["x[:32].max()", "x[:32].min()", "np.fmax.reduce(x[:32])", "(x[:32] > 0).sum()", "(x[:32] == 0).any()",
     "x[:32].argmax()", "1 if x[20] < 1 else 2", "max(x[:32].tolist())"],
)  # fmt: skip
def test_junk_that_reaches_an_output_is_found_whatever_it_passes_through(value, dtype):
    mine = kernel(f'core.load(x, "x", 0, size)\ny[0] = {value}\ncore.store("y", 0, y, 1)', ONE)
    found = errors(mine.run(dtype=dtype))["uninitialised_read"]
    assert found.source == mine.line("core.store") and "in the buffer x." in found.message


def test_junk_that_goes_nowhere_is_no_fault():
    run = kernel(
        """
        core.load(x, "x", 0, size)
        y[:] = np.where(np.arange(64) < size, x, np.exp(x))
        core.store("workspace", 0, y)
        core.store("y", 0, core.load(x, "workspace", 0, 64), size)
        """,
        SAME,
        workspace=256,
    ).run()
    assert run.report.verdict == "no faults"


@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_junk_that_reaches_an_address(dtype):
    mine = kernel('core.load(x, "x", int(y[0]) % 2, 1)\ncore.store("y", 0, core.load(x, "x", 0, size))', SAME)
    assert errors(mine.run(dtype=dtype))["uninitialised_read"].source == mine.line("int(y[0])")


def test_a_gap_is_not_also_an_uninitialised_read():
    assert kernel('core.store("y", 0, core.load(x, "x", 0, 8))').run().faults == ["unwritten_output", "wrong_output"]


def test_a_kernel_that_never_repeats_itself_is_left_unchecked():
    run = kernel('y[:] = np.random.random(64)\ncore.store("y", 0, y, size)').run()
    assert not errors(run) and "uninitialised_read" in run.unchecked


@pytest.mark.parametrize("access", ["y[:100] = 0", 'core.load(y, "x", 0, 100)', 'core.load(y[56:], "x", 0, 16)'])
def test_a_run_goes_on_past_the_end_of_a_buffer(access):
    mine = kernel(f'{access}\ncore.store("y", 0, core.load(x, "x", 0, size))', SAME)
    run = mine.run((100,) if "100" in access else (20,))
    assert errors(run)["buffer_overrun"].source and np.array_equal(run.output, run.inputs["x"])
    assert mine.line(access) in [found.source for found in run.findings if found.name == "buffer_overrun"]


def test_prints_are_kept_by_core(capsys):
    run = kernel('print("core", core.index, end="!")', blocks=2).run()
    assert run.findings and run.plan.schedule.printed == {0: "core 0!", 1: "core 1!"}
    assert capsys.readouterr().out == ""
