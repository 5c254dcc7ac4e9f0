import numpy as np
import pytest

import tilescope
from tilescope import Rejected
from tilescope.formats.links import from_link


def findings(link, **options):
    report = tilescope.check(tilescope.plan(*from_link(link)), **options)
    return {finding.name: finding for finding in report.findings}


def resize(x, size, more=""):
    return f"op=upsample_nearest&x={x}&output_size={size}{more}"


@pytest.mark.parametrize(
    ("link", "name", "severity"),
    [
        ("op=prelu&x=1,6977", "oversized_padding", "error"),
        ("op=prelu&x=1,12199", "oversized_padding", "error"),
        ("op=prelu&x=49152&weight=1", "idle_cores", "note"),
        ("op=prelu&dtype=f16&x=1,64,14,14", "idle_cores", "note"),
        ("op=prelu&x=1,6976", "idle_cores", "note"),
        ("op=prelu&dtype=f16&x=64,31,2", "tiny_transfers", "warning"),
        ("op=prelu&x=1,3253,2", "tiny_transfers", "warning"),
        ("op=prelu&dtype=f16&x=1,512,7,7", "unaligned_transfers", "warning"),
        ("op=prelu&dtype=f16&x=4096,2", "tiny_transfers", "warning"),
        ("op=prelu&x=1,21,10000", "idle_cores", "note"),
        ("op=prelu&x=1,41,10000", "imbalance", "note"),
        ("op=prelu&x=1,14,7680", "imbalance", "note"),
        ("op=prelu&dtype=bf16&x=40,6497", "tiny_tail", "note"),
        ("op=prelu&dtype=f16&x=2,25985,2", "tiny_tail", "note"),
        (resize("1,1,1,4", "1,2", "&format=NCHW"), "uninitialised_read", "error"),
        (resize("1,1,1,8192", "1,2", "&format=NCHW"), "buffer_overrun", "error"),
        (resize("1,1,1,1", "1,2", "&format=NCHW"), "read_out_of_bounds", "error"),
        (resize("1,16777220,1", "16777220", "&dtype=f16&exact=1"), "read_out_of_bounds", "error"),
        (resize("1,16777217,1", "2", "&dtype=f16&exact=1&scale_h=2e7"), "wrong_output", "error"),
        (resize("1,2,2,1", "2,8192"), "tiny_transfers", "warning"),
        (resize("1,1,2,1", "2,8191"), "tiny_transfers", "warning"),
        (resize("1,16000,1", "48000"), "tiny_transfers", "warning"),
        (resize("128,4,1024", "8"), "idle_cores", "warning"),
        (resize("1,25,25,256", "49,49"), "imbalance", "warning"),
        (resize("1,2,8191,1", "1,2"), "unused_data", "note"),
        ("op=round&x=65537", "idle_cores", "note"),
        ("op=round&x=1025", "tiny_tail", "note"),
        ("op=round&dtype=int32&x=4096&decimals=-1", "idle_cores", "note"),
        ("op=round&x=2^31", "large_offsets", "note"),
        ("op=round&x=2^20&edit=ubFormer:4099", "misaligned_ub", "error"),
        ("op=minimum&x1=100,100&x2=100", "idle_cores", "note"),
        ("op=minimum&x1=65,10560&x2=65,1", "idle_cores", "note"),
        ("op=minimum&x1=64,10561&x2=64,1", "tiny_tail", "note"),
        ("op=minimum&x1=64,5281&x2=64,1", "empty_ub", "note"),
        ("op=minimum&x1=671744&x2=[]", "idle_cores", "note"),
        ("op=minimum&x1=64,1023&x2=1023", "idle_cores", "note"),
        ("op=minimum&x1=330,1,2,1,2,1&x2=2,1,2,1,2", "refetched_data", "warning"),
        ("op=minimum&x1=128,8000&x2=8000", "refetched_data", "warning"),
        ("op=minimum&x1=128,8000&x2=8000&edit=blockTail:5", "undefined_behaviour", "error"),
        ("op=less&dtype=int64&x1=1024&x2=1024&ub_bytes=4608", "ub_overflow", "error"),
    ],
)
def test_known_faults_and_waste_are_found(link, name, severity):
    found = findings(link, simulate_up_to=2**18)[name]
    assert found.severity == severity
    assert found.amount > 0 and found.advice


@pytest.mark.parametrize(
    "link",
    [
        "op=prelu&x=16,64,128,128",
        "op=prelu&dtype=f16&x=8,64,56,56",
        "op=prelu&x=2^22&weight=1",
        "op=round&x=65536",
        "op=round&x=2^24",
        "op=fill&dims=2^24",
        "op=minimum&x1=4096,4096&x2=4096",
        "op=minimum&x1=2^22&x2=2^22",
        resize("4,48,48,64", "96,96"),
        "op=textbook_add&dtype=f16&x1=256000&cores=8&tile=3200",
    ],
)
def test_a_well_tiled_case_gets_no_warning(link):
    assert {found.severity for found in findings(link, simulate_up_to=0).values()} <= {"note"}


def test_a_finding_names_the_first_transfer_that_goes_wrong():
    plan = tilescope.plan(*from_link(resize("3,5,700,6", "1400,30", "&format=NCHW")))
    outside = (
        (core, one.tile, one.offset, one.offset + one.sizes[1])
        for core in range(plan.block_dim)
        for one in plan.schedule.transfers(core)
        if one.kind == "load" and one.offset + one.sizes[1] > 3 * 5 * 700 * 6
    )
    found = tilescope.run(plan).findings[0]
    assert (found.core, found.tile, found.start, found.stop) == next(outside)


def test_one_unwritten_element_in_2_to_the_40_is_located():
    tail = tilescope.plan(from_link("op=round&x=2^40")[0]).tiling["ubTailOfTailBlock"]
    found = findings(f"op=round&x=2^40&edit=ubTailOfTailBlock:{tail - 1}")["unwritten_output"]
    assert (found.amount, found.start, found.core) == (1, 2**40 - 1, 63)


def test_what_was_not_checked_is_said():
    run = tilescope.run({"op": "round", "inputs": {"x": [2**40]}})
    assert run.faults == [] and "wrong_output" in run.unchecked
    assert run.report.verdict != "no faults"
    with pytest.raises(Rejected, match="67,108,864"):
        _ = run.output


def test_a_misplaced_element_cannot_hide_behind_equal_values():
    plan = tilescope.plan(*from_link("op=logical_and&x1=2,1&x2=1,2&edit=inputBrcStrides:[[0,0],[0,1]]"))
    run = tilescope.run(plan, data={"x1": [True, True], "x2": [True, True]})
    assert not run.differs.any()
    assert run.faults == ["wrong_output"]


def test_an_infinite_weight_is_the_datas_fault_not_the_plans():
    run = tilescope.run({"op": "prelu", "inputs": {"x": [2]}}, data={"x": [1, -1], "weight": ["inf"]})
    assert run.faults == []
    assert run.differs.tolist() == [True, False] and np.isnan(run.output[0])


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        ("op=prelu&x=4,5,600&edit=channelSize:0", "divide by zero"),
        ("op=minimum&x1=9999&x2=9999&edit=tileNum:0", "divide by zero"),
        ("op=round&x=9999&edit=ubLoopOfTailBlock:0", "never ends"),
        ("op=round&x=9999&edit=ubLoopOfTailBlock:2^62", "never end"),
        ("op=prelu&x=40,5,600&edit=tileLength:2^40", "allocate"),
        ("op=round&x=9999&edit=ubFormer:2^31", "int32"),
        ("op=round&x=9999&edit=ubformr:1", "Did you mean ubFormer"),
    ],
)
def test_an_edit_that_cannot_run_is_explained(link, cause):
    with pytest.raises(Rejected, match=cause):
        tilescope.plan(*from_link(link))


@pytest.mark.parametrize(
    ("link", "why"),
    [
        ("op=prelu&dtype=f16&x=1,64,14,14", "times its floor"),
        ("op=round&x=65537", "starting more cores"),
    ],
)
def test_idle_cores_that_would_gain_nothing_say_why(link, why):
    assert why in findings(link, simulate_up_to=0)["idle_cores"].advice
