"""The Matmul object, in an operator whose attribute `way` plants one mistake or another."""

import re
from pathlib import Path

import numpy as np
import pytest

import tilescope
from tilescope.base.errors import BadInput
from tilescope.base.families import MIXED, Memory
from tilescope.cli import main
from tilescope.formats.links import from_link
from tilescope.schedule.events import Kind

pytestmark = pytest.mark.cpp
FOLDER = Path(__file__).with_name("fused")
WAYS = re.findall(r"\bk[A-Z]\w+", (FOLDER / "op_kernel/data.h").read_text())
ROUND, ODD = (128, 64, 128), (100, 77, 120)
LOG = "\n".join(
    f"[INFO] ASCENDCKERNEL(77,test):2025-01-02-08:53:59.636.893 [base.cpp:706][Print] MatmulTiling: {field}"
    for field in (
        *("M = 128", "N = 128", "Ka = 64", "Kb = 64", "singleCoreM = 64", "singleCoreN = 64", "singleCoreK = 64"),
        *("baseM = 32", "baseN = 32", "baseK = 64", "depthA1 = 1", "depthB1 = 1", "iterateOrder = 0"),
    )
)


@pytest.fixture(autouse=True)
def _loaded():
    tilescope.load_operators(FOLDER)


def case(way, shape=ODD, dim=4, **more):
    m, k, n = shape
    inputs = {"a": [m, k], "b": [k, n], "bias": [n]}
    return {"op": "fused", "inputs": inputs, "attrs": {"way": WAYS.index(way), "dim": dim}} | more


def accusing(given, edit=None):
    report = tilescope.check(tilescope.plan(given, edit))
    return {one.name: one for one in report.findings if one.accuses or one.name == "inexact_output"}


def line_of(finding):
    file, _, line = finding.source.partition(":")
    return (FOLDER / file).read_text().split("\n")[int(line) - 1]


@pytest.mark.parametrize(
    ("way", "shape"),
    [
        *(("kRight", shape) for shape in (ODD, (1, 1, 1), (300, 33, 520), (40, 4000, 48))),
        ("kAwaited", ODD),
        ("kThroughUb", (100, 77, 128)),
        ("kThroughWorkspace", (100, 77, 128)),
    ],
)
def test_a_right_matmul_has_no_fault_under_any_plan(way, shape):
    report = tilescope.check(tilescope.plan(case(way, shape)))
    assert not [one for one in report.findings if one.accuses or one.name == "inexact_output"]
    assert (report.status, list(report.unchecked)) == (0, ["depends_on_matmul_plan"])


def test_the_cube_core_does_the_work_of_both_its_vector_cores():
    plan = tilescope.plan(case("kRight", (300, 200, 520)))
    schedule, events = plan.schedule, plan.schedule.summary
    assert (schedule.mix, schedule.launched_cores, schedule.cores_at_once) == (MIXED, 6, 72)
    assert [schedule.core_name(core) for core in (0, 3, 4)] == ["Cube core 0", "Cube core 1", "vector core 2"]
    m, n, k = (column[events.of(Kind.MMAD)] for column in events.mnk)
    assert (m * n * k).sum() == 300 * 200 * 520
    assert set(events.core[events.of(Kind.MMAD)]) == {0, 3}
    assert schedule.n_tiles == np.count_nonzero(events.of(Kind.STORE))
    assert schedule.bytes_used(Memory.L1) == pytest.approx(plan.tiling["cube.shareL1Size"], abs=32)
    assert [slot.label for slot in schedule.slots_in(Memory.L0A)] == ["A's base block ping", "A's base block pong"]


@pytest.mark.parametrize(
    ("way", "shape", "name", "line"),
    [
        ("kNoTail", ODD, "read_out_of_bounds", "IterateAll"),
        ("kDoubledIndex", ROUND, "unwritten_output", "IterateAll"),
        ("kDroppedKTail", (40, 4001, 48), "wrong_output", "IterateAll"),
        ("kSameOffset", ROUND, "write_overlap", "IterateAll"),
        ("kNotAwaited", ROUND, "missing_sync", "DataCopy"),
        ("kSwapsBlocks", (256, 64, 256), "wrong_output", "DataCopyPad"),
    ],
)
def test_a_mistake_under_every_plan_is_an_error_at_its_line(way, shape, name, line):
    found = accusing(case(way, shape))[name]
    assert found.severity == "error"
    assert line in line_of(found)


def test_an_undeclared_transpose_of_halves_is_a_warning_as_the_vendors_examples_have_one():
    found = {one.name: one for one in tilescope.check(tilescope.plan(case("kUndeclaredTranspose", ROUND))).findings}
    assert found["device_rule"].severity == "warning" and "SetTensorA" in line_of(found["device_rule"])


def test_both_clients_of_one_cube_core_may_ask_in_either_order():
    assert accusing(case("kSameOffset", ROUND, dim=2))["write_overlap"].where.startswith("Cube core 0, tile")


def test_what_holds_under_only_some_plans_is_a_doubt():
    (doubt,) = accusing(case("kAssumesOrder", (256, 64, 256))).values()
    assert (doubt.name, doubt.severity) == ("depends_on_matmul_plan", "doubt")
    assert "not under plan 2" in doubt.message
    assert accusing(case("kAssumesOrder", (256, 64, 256), matmul_plan=2))["wrong_output"].severity == "error"
    assert not accusing(case("kNoTail", ROUND))
    assert list(accusing(case("kNoTail", ROUND, dim=3))) == ["depends_on_matmul_plan"]  # two cores would leave no tail
    assert list(accusing(case("kNoTail", (384, 64, 128), dim=6))) == ["depends_on_matmul_plan"]


def test_a_devices_plan_makes_the_verdict_exact(tmp_path):
    stated = tilescope.plan(case("kAssumesOrder", ROUND, matmul_plan=LOG))
    assert (stated.tiling["cube.usedCoreNum"], stated.tiling["cube.singleCoreN"]) == (4, 64)
    assert (tilescope.check(stated).status, tilescope.check(stated).unchecked) == (0, {})
    assert from_link(tilescope.link(stated.case))[0] == stated.case
    (tmp_path / "log").write_text(LOG.replace("iterateOrder = 0", "iterateOrder = 1"))
    command = ["run", "fused", "128,64", "64,128", "128", "--attr", "way=9", "--ops", str(FOLDER)]
    assert main([*command, "--matmul-plan", str(tmp_path / "log")]) == 1


@pytest.mark.parametrize(
    ("given", "said"), [(LOG, "is for M=128, N=128, Ka=64, but"), ("M = 3", "lacks N, Ka"), (9, "no matmul plan 9")]
)
def test_a_plan_that_does_not_fit_is_refused(given, said):
    with pytest.raises(BadInput, match=said):
        tilescope.plan(case("kRight", matmul_plan=given))


@pytest.mark.parametrize(
    ("edit", "name", "said"),
    [
        ({"stepM": 2, "stepKa": 4, "depthA1": 10}, "illegal_matmul_tiling", "depthA1 is 10"),
        ({"baseK": 24}, "illegal_matmul_tiling", "multiple of 16"),
        ({"baseN": 0}, "illegal_matmul_tiling", "above 0"),
        ({"baseM": 256, "baseN": 256, "baseK": 16}, "cube_overflow", "of L0C"),
        ({"baseM": 128, "baseK": 256}, "cube_overflow", "of L0A"),
    ],
)
def test_an_edited_tiling_is_held_to_the_rules(edit, name, said):
    found = accusing(case("kRight"), {f"cube.{field}": value for field, value in edit.items()})[name]
    assert found.severity == "error"
    assert said in found.message
    assert "REGIST_MATMUL_OBJ" in line_of(found)


def test_a_huge_matmul_is_judged_by_its_addresses():
    assert "read_out_of_bounds" in accusing(case("kNoTail", (16001, 64, 16001), dim=48))
