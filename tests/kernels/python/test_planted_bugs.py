"""The bugs that people write are each named, with a line."""

import re

import pytest
from own_operators import scratch  # noqa: F401
from plain_kernels import errors, kernel, planted

pytestmark = pytest.mark.usefixtures("scratch")
DTYPES = ("float32", "float16", "bfloat16")
NO_DEFINITION = "    definition=definition,\n", ""


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(5, 13), (2, 30001)])
def test_zero_padding_in_a_softmax(dtype, shape):
    mine = planted("textbook_softmax", ("pad=-np.inf", "pad=0"))
    found = errors(mine.run(shape, dtype=dtype))
    assert list(found) == ["wrong_output"] and found["wrong_output"].source == mine.line('core.store("y"')
    assert mine.run((5, 16), dtype=dtype).report.verdict == "no faults"


def test_a_missing_barrier():
    mine = planted("textbook_sum", ("core.barrier()  # from", "pass  # from"))
    found = errors(mine.run((5000,)))
    assert found["missing_sync"].source == mine.line('core.load(wide, "workspace"')
    assert "in the workspace." in found["uninitialised_read"].message


def test_a_missing_barrier_that_the_order_of_cores_hides():
    mine = planted(
        "textbook_sum",
        ("core.barrier()  # from", "pass  # from"),
        ("    if core.index == 0:\n        slots", "    if core.index == core.count - 1:\n        slots"),
    )
    assert list(errors(mine.run((5000,)))) == ["missing_sync"]


def test_a_plain_store_where_an_atomic_one_is_needed():
    mine = planted("textbook_sum", ('core.store("y", 0, total, atomic=True)', 'core.store("y", 0, total)'))
    found = errors(mine.run((5000,), attrs={"combine": "atomic"}))
    assert found["write_overlap"].source == mine.line('core.store("y", 0, total)') and "wrong_output" in found


def test_an_atomic_add_to_an_output_that_nothing_cleared():
    mine = planted("textbook_sum", (", initial=0", ""))
    found = errors(mine.run((5000,), attrs={"combine": "atomic"}))["uninitialised_read"]
    assert "in the output y." in found.message and found.source == mine.line('core.store("y", 0, total, atomic')


def test_a_workspace_too_small():
    mine = planted("textbook_sum", ("SLOTS: 4 * cores", "SLOTS: cores"))
    found = errors(mine.run((5000,)))
    assert found["write_out_of_bounds"].source == mine.line('core.store("workspace", core.index')
    assert found["read_out_of_bounds"].source == mine.line('core.load(wide, "workspace"')
    assert found["write_out_of_bounds"].tensor == "workspace"


@pytest.mark.parametrize(("row", "faulty"), [("index", False), ("(index + 1)", True), ("(index - 1)", True)])
def test_an_index_past_its_table(row, faulty):
    mine = kernel(
        f"""
        for at in range(6):
            index = core.get_value("ids", at)
            core.store("y", at * 4, core.load(x, "x", {row} * 4, 4))
        """,
        'inputs=[Input("x"), Input("ids", follows=lambda shapes: (6,), dtype="int32", within=lambda case: range(5))], '
        "output_shape=lambda case: (6, 4), definition=lambda case, x, ids: x[ids]",
        example='{"inputs": {"x": [5, 4]}}',
    )
    found = errors(mine.run((5, 4)))
    assert found["read_out_of_bounds"].source == mine.line("core.load") if faulty else not found


def test_a_total_that_is_never_cleared():
    mine = planted("textbook_sum", ("    total.fill(0)\n    end", "    end"))
    assert "in the buffer total." in errors(mine.run((5000,)))["uninitialised_read"].message


def test_an_edit_that_outgrows_a_buffer_or_ub():
    mine = planted("textbook_transpose", ("height * round_up(width, block), depth", "height * width, depth"))
    assert errors(mine.run((9, 9)))["buffer_overrun"].source == mine.line("core.load")
    for length in (100_000, 2**40):
        run = planted("textbook_sum").run((5000,), edit={"length": length})
        assert "ub_overflow" in run.faults


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("op", ["textbook_softmax", "textbook_rms_norm"])
def test_without_a_definition_rounding_is_no_warning(op, dtype):
    run = planted(op, NO_DEFINITION).run((7, 9001), dtype=dtype)
    assert run.report.verdict == "addresses correct, values not checked" and run.output.shape == (7, 9001)
    assert "depends_on_tiling" not in [finding.name for finding in run.findings]


@pytest.mark.parametrize("dtype", DTYPES)
def test_without_a_definition_a_total_that_starts_again_depends_on_the_tiling(dtype):
    mine = planted("textbook_softmax", NO_DEFINITION, ("total * np.exp(peak - higher) + ", ""))
    run = mine.run((3, 4001), dtype=dtype)
    warning = next(finding for finding in run.report.of("warning") if finding.name == "depends_on_tiling")
    assert warning.source == mine.line('core.store("y"') and not run.faults
    assert re.search(r"on 2 cores with [\d,]+ B of UB", warning.message)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_sum_that_is_carried_in_its_own_dtype_differs_only_by_rounding(dtype):
    mine = planted(
        "textbook_sum",
        ("    definition=lambda case, x: x.sum(dtype=np.float64).reshape(1),\n", ""),
        ("total[0] += wide[:n].sum()", "total[0] = (total[0] + wide[:n].sum()).astype(x.dtype)"),
    )
    assert "depends_on_tiling" not in [finding.name for finding in mine.run((5001,), dtype=dtype).findings]


def test_an_overlap_is_not_blamed_on_the_clearing_before_the_barrier():
    body = """
        y.fill(0)
        if core.index == 0:
            core.store("y", 0, y, 1)
        core.barrier()
        core.store("y", 0, core.load(x, "x", 0, size), 1)
        """
    mine = kernel(body, "output_shape=lambda case: [1]", blocks=2)
    assert errors(mine.run())["write_overlap"].source == mine.line("core.load(x")


@pytest.mark.parametrize(
    ("mistake", "name"),
    [('core.load(x, "x", at, 8)', "read_out_of_bounds"), ("x[at * 10]", "crash")],
)
def test_a_fault_in_a_shared_function_names_the_calls_that_led_there(mistake, name):
    mine = kernel(f"""
        def fetch(at):
            {mistake}
        def outer(at):
            fetch(at + 0)
        outer(0)
        outer(size)
        core.store("y", 0, core.load(y, "x", 0, size))
        """)
    found = errors(mine.run())[name]
    assert [found.source, *found.callers] == [mine.line(text) for text in (mistake, "fetch(at + 0)", "outer(size)")]
