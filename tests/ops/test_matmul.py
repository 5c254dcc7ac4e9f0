"""textbook_matmul equals NumPy, and its counted schedule equals the recording of the same kernel in plain calls."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tilescope
from tilescope.base.dtypes import numpy_dtype
from tilescope.base.families import Memory
from tilescope.cost import estimate
from tilescope.model import registry
from tilescope.schedule.events import Kind

PLAIN = """
from pathlib import Path

from tilescope import operators
from tilescope.authoring import cube_kernel


@cube_kernel
def kernel(core):
    t = core.tiling
    base_m, base_n, base_k = t["baseM"], t["baseN"], t["baseK"]
    a1, b1 = core.buffer("a1", base_m * base_k, "L1", depth=2), core.buffer("b1", base_k * base_n, "L1", depth=2)
    a0, b0 = core.buffer("a0", base_m * base_k, "L0A", depth=2), core.buffer("b0", base_k * base_n, "L0B", depth=2)
    c0 = core.buffer("c0", base_m * base_n, "L0C")
    down, across = divmod(core.index, t["coresN"])
    top, left = down * t["singleCoreM"], across * t["singleCoreN"]
    bottom = top + (t["tailM"] if down == t["coresM"] - 1 else t["singleCoreM"])
    right = left + (t["tailN"] if across == t["coresN"] - 1 else t["singleCoreN"])
    for row in range(top, bottom, base_m):
        for column in range(left, right, base_n):
            m, n = min(base_m, bottom - row), min(base_n, right - column)
            for step in range(t["kSteps"]):
                k = base_k if step < t["kSteps"] - 1 else t["tailK"]
                a = core.load(a1, "a", row * t["K"] + step * base_k, (m, k), t["K"])
                b = core.load(b1, "b", step * base_k * t["N"] + column, (k, n), t["N"])
                sums = core.mmad(c0, core.move(a0, a), core.move(b0, b), add=step > 0)
            core.fixpipe("c", row * t["N"] + column, sums, t["N"])


PLAIN = operators()["textbook_matmul"].but(name="plain", kernel=kernel, folder=Path(__file__).parent)
"""
sides, bases = st.integers(1, 150), st.sampled_from([0, 16, 48])


def case(m, k, n, base=(0, 0, 0), op="textbook_matmul", **more):
    attrs = dict(zip(("base_m", "base_n", "base_k"), base, strict=True))
    return {"op": op, "dtype": "float16", "inputs": {"a": [m, k], "b": [k, n]}, "attrs": attrs} | more


def load_plain(folder, *changes):
    text = PLAIN
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (folder / "plain.py").write_text(text)
    tilescope.load_operators(folder / "plain.py")


@pytest.fixture(autouse=True)
def _own_registry(monkeypatch):
    monkeypatch.setattr(registry, "_own", {})


def errors(plan):
    return {one.name: one for one in tilescope.check(plan).findings if one.accuses}


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(
    sides,
    sides,
    sides,
    st.tuples(bases, bases, bases),
    st.sampled_from(["float16", "bfloat16", "float32"]),
    st.sampled_from([1, 6, 48]),
)
def test_any_shape_equals_numpy_and_has_no_fault(m, k, n, base, dtype, cores):
    plan = tilescope.plan(case(m, k, n, base, dtype=dtype, cores=cores))
    assert tilescope.check(plan).verdict == "no faults" and plan.block_dim <= max(1, cores // 2) and plan.decisions
    a, b = (np.random.default_rng(0).integers(-8, 9, shape) for shape in ((m, k), (k, n)))
    got = tilescope.run(plan, {"a": a.astype(numpy_dtype(dtype)), "b": b.astype(numpy_dtype(dtype))}).output
    assert got.dtype == np.float32 and np.array_equal(got, a @ b)


@pytest.mark.parametrize(
    ("edit", "faults"),
    [
        ({}, set()),
        ({"tailK": 0}, {"wrong_output"}),
        ({"tailM": 20}, {"unwritten_output", "wrong_output"}),
        ({"tailN": 64}, {"write_overlap", "write_out_of_bounds", "read_out_of_bounds", "wrong_output"}),
        ({"kSteps": 2, "tailK": 45}, {"buffer_overrun"}),
    ],
)
def test_counting_tells_what_a_recording_does(tmp_path, edit, faults):
    load_plain(tmp_path)
    counted, recorded = (
        tilescope.plan(case(70, 77, 100, (16, 32, 32), op, cores=8), edit) for op in ("textbook_matmul", "plain")
    )
    ours, theirs = counted.schedule, recorded.schedule
    assert counted.stats == recorded.stats
    assert all([*ours.transfers(core)] == [*theirs.transfers(core)] for core in range(counted.block_dim))
    listed = ours.events(np.arange(ours.n_tiles))
    for name in ("core", "tile", "kind", "tensor", "start", "bursts", "burst_bytes", "stride", "pad"):
        assert np.array_equal(getattr(listed, name), getattr(theirs.summary, name)), name
    assert np.array_equal(listed.stop[listed.is_copy], theirs.summary.stop[listed.is_copy])
    for name, tensor in ours.tensors.items():
        elements = np.arange(tensor.size)
        assert np.array_equal(ours.times_loaded(name, elements), theirs.times_loaded(name, elements))
        assert np.array_equal(ours.owners(name, elements).last, theirs.owners(name, elements).last)
    assert estimate(counted).microseconds == pytest.approx(estimate(recorded).microseconds, rel=0.05)
    found, seen = errors(counted), errors(recorded)
    assert set(found) == set(seen) - {"uninitialised_read"} == faults
    for name in faults - {"buffer_overrun", "wrong_output"}:
        assert (found[name].amount, found[name].core, found[name].tile) == (
            seen[name].amount,
            seen[name].core,
            seen[name].tile,
        )


@pytest.mark.parametrize(
    ("change", "fault", "words", "line"),
    [
        (("add=step > 0", "add=True"), "uninitialised_read", "c0", "fixpipe"),
        (("add=step > 0", "add=False"), "wrong_output", "differ", "fixpipe"),
        (('base_m * base_n, "L0C"', 'base_m * base_n, "L0C", depth=65'), "cube_overflow", "L0C", "L0C"),
        (('base_k * base_n, "L0B"', '8, "L0B"'), "buffer_overrun", "b0 holds 8", "mmad"),
        (("core.move(a0, a)", "a"), "crash", "Mmad takes a from L0A", "mmad"),
        (("column, sums,", "column, sums * 2,"), "crash", "no vector unit", "fixpipe"),
        (('"L0A", depth', '"L2", depth'), "crash", "memory is 'L1'", "L2"),
    ],
)
def test_a_plain_cube_kernels_mistake_is_found_at_its_line(tmp_path, change, fault, words, line):
    load_plain(tmp_path, change)
    found = errors(tilescope.plan(case(40, 70, 50, (16, 32, 32), "plain", cores=4)))[fault]
    assert words in found.message
    assert line in (tmp_path / "plain.py").read_text().split("\n")[int(found.source.split(":")[1]) - 1]


def test_8192_cubed_is_counted_in_a_few_rows():
    plan = tilescope.plan(case(8192, 8192, 8192))
    schedule, report = plan.schedule, tilescope.check(plan)
    assert [plan.tiling[name] for name in ("baseM", "baseN", "baseK")] == [128, 256, 64]
    assert len(schedule.summary.kind) < 600 and plan.stats.transfers == 66 * 32 * (2 * 128 + 1)
    assert schedule.bytes_used(Memory.L0C) == 128 * 1024 and report.findings == []
    assert [schedule.times_loaded(name, np.array([0, 2**26 - 1])).tolist() for name in "ab"] == [[32, 32], [66, 66]]
    assert "too large to run on values" in report.unchecked["wrong_output"]


def test_a_very_long_k_is_folded_and_still_adds_up():
    plan = tilescope.plan(case(20, 2**36 + 5, 20))
    events = plan.schedule.events(np.array([0]))
    assert len(events.kind) < 2**15 and int((events.stride * events.calls)[events.of(Kind.MMAD)].sum()) == 2**36 + 5
    assert int(events.elements[events.of(Kind.LOAD)].sum()) == 40 * (2**36 + 5)


@pytest.mark.parametrize(
    ("given", "edit", "words"),
    [
        ({"op": "textbook_matmul", "inputs": {"a": [4, 5], "b": [6, 4]}}, None, "both are K"),
        ({"op": "textbook_matmul", "inputs": {"a": [4], "b": [4, 4]}}, None, "a is a matrix"),
        (case(8, 8, 8, (20, 0, 0)), None, "multiple of 16"),
        (case(8, 8, 8), {"baseK": 0}, "would be empty"),
        (case(8, 8, 8), {"coresN": 0}, "divide by zero"),
        (case(8, 8, 8), {"N": -8}, "negative"),
        (case(8, 8, 8), {"tailM": 2**62}, "never end"),
    ],
)
def test_nonsense_is_refused_by_its_cause(given, edit, words):
    with pytest.raises(tilescope.Rejected, match=words):
        tilescope.plan(given, edit)


@pytest.mark.parametrize(
    ("given", "edit", "expected"),
    [
        *(
            (case(*shape), None, set())
            for shape in ((1, 1, 1), (700, 900, 700), (16, 4096, 4096), (1024, 512, 2048), (500, 300, 1000))
        ),
        (case(2048, 2048, 2048, (32, 32, 0)), None, {"refetched_data"}),
        (
            case(2048, 2048, 2048),
            {"block_dim": 1, "coresM": 1, "coresN": 1, "tailM": 2048, "tailN": 2048},
            {"idle_cores"},
        ),
        (
            case(2048, 2048, 2048, cores=4),
            {"coresM": 2, "coresN": 1, "singleCoreM": 1920, "tailM": 128, "tailN": 2048},
            {"imbalance"},
        ),
    ],
)
def test_waste_is_told_only_where_there_is_some(given, edit, expected):
    found = tilescope.check(tilescope.plan(given, edit), simulate_up_to=0).findings
    assert {(one.name, one.severity) for one in found} == {(name, "warning") for name in expected}


def test_it_is_swept_compared_hunted_and_advised_on():
    small = case(256, 128, 256, (16, 16, 16), cores=8)
    assert not any(point.rejected for point in tilescope.sweep(small, points=4).points)
    assert tilescope.compare(small, case(256, 128, 256, cores=8)).rows()
    assert tilescope.hunt("textbook_matmul", tries=12).status == 0
    assert any("base_" in one.change for one in tilescope.suggest(tilescope.plan(small)))


def test_the_manuals_cube_kernel_is_right(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/matmul.md").read_text()
    (tmp_path / "mine.py").write_text(re.search(r'title="my_matmul.py"\n(.*?)```', manual, re.DOTALL)[1])
    tilescope.load_operators(tmp_path / "mine.py")
    assert tilescope.hunt("my_matmul", tries=10).status == 0
