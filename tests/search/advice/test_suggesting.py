"""Suggestions save time, have no error, and do the same work."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tilescope
from tilescope.cli import main
from tilescope.formats.links import from_link
from tilescope.model import registry
from tilescope.search.advice.changes import changes_for
from tilescope.search.advice.sameness import does_same_work
from tilescope.search.advice.suggesting import advise


def planned(link):
    return tilescope.plan(*from_link(link))


def same_work(link):
    """The words of the changes to shapes and attributes that are found to do the same work."""
    case, found = from_link(link)[0], set()
    for change in changes_for(case, 1):
        if change.kind not in ("cores", "ub") and does_same_work(change, case):
            found.add(change.words.partition(",")[0])
    return found


@pytest.mark.parametrize(
    ("link", "words", "changed"),
    [
        ("op=round&x=65537", "Use at most 10 cores", {"cores": 10}),
        ("op=prelu&dtype=f16&x=1,256,14,14", "UB budget", {"cores": 48}),
        ("op=prelu&x=4096,16,7", "Put C last", {"inputs": {"x": [28672, 16], "weight": [16]}}),
        (
            "op=upsample_nearest&x=1,64,56,56&format=NCHW&output_size=112,112",
            "Put C last (NHWC)",
            {"inputs": {"x": [1, 56, 56, 64]}},
        ),
        ("op=minimum&x1=64,10561&x2=64,1", "Put axis 0 last", {"inputs": {"x1": [10561, 64], "x2": [1, 64]}}),
        ("op=textbook_add&x1=2^20&tile=64", "Set tile", {"cores": 48}),
        ("op=textbook_transpose&x=64,256&tile_rows=8&tile_columns=8", "Set tile_columns", {"cores": 48}),
        ("op=textbook_softmax&x=512,101", "Use at most", {"cores": 12}),
        ("op=abs&x=2^22&edit=ubFormer:64", "Drop the edits", {"cores": 64}),
    ],
)
def test_each_kind_of_change_is_found(link, words, changed):
    (found,) = (one for one in tilescope.suggest(planned(link)) if words in one.change)
    assert changed.items() <= found.case.to_dict().items() and found.asks


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.sampled_from(["op=prelu&x={}", "op=round&x={}&soc=950DT_9581", "op=mul&x1={}&x2=[]", "op=fill&dims={}"]),
    st.lists(st.integers(1, 60), min_size=2, max_size=3),
)
def test_every_suggestion_saves_a_tenth_on_the_same_chip_with_no_error(link, shape):
    plan = planned(link.format(",".join(map(str, shape))))
    own = tilescope.estimate(plan)
    assert own.ideal.microseconds().min() <= own.microseconds * 1.001
    for one in tilescope.suggest(plan):
        run = tilescope.run(one.case)
        assert own.floor <= tilescope.estimate(run.plan).microseconds == one.microseconds <= 0.9 * own.microseconds
        assert one.case.chip is plan.case.chip and not run.report.of("error")


def test_it_says_why_there_is_none():
    assert "near its floor" in advise(planned("op=round&x=2^40")).summary
    stuck = advise(planned("op=upsample_nearest&x=1,16000,2&output_size=48000"))
    assert (stuck.suggestions, stuck.untried) == ([], 0) and "no change that was tried" in stuck.summary
    assert "no time to try" in advise(planned("op=round&x=65537"), seconds=-1).summary


def test_only_changes_that_keep_the_result_count():
    assert same_work("op=round&x=5,7&decimals=1") == {
        "Put axis 0 last",
        "Pad axis 0 from 5 to 8",
        "Pad axis 1 from 7 to 8",
    }
    # At twice the size, exact picks the same pixels; but the definition reads it.
    resized = same_work("op=upsample_nearest&x=1,6,10,3&output_size=12,20")
    assert resized == {"Pad C from 3 to 8"}


@pytest.mark.parametrize(
    ("formula", "pads"),
    [
        (lambda x: x - x.sum(-1, keepdims=True), True),
        (lambda x: x - x.mean(-1, keepdims=True), False),
        (lambda x: x - x.max(-1, keepdims=True), False),
    ],
)
def test_a_reduction_is_padded_only_if_zeros_change_nothing(formula, pads, monkeypatch):
    own = dataclasses.replace(
        tilescope.operators()["abs"], name="own", definition=lambda case, x: formula(np.float64(x))
    )
    monkeypatch.setattr(registry, "_own", {"own": own})
    found = same_work("op=own&x=64,4095")
    assert found == ({"Pad axis 1 from 4"} if pads else set())


def test_without_a_definition_the_kernel_is_the_judge(monkeypatch):
    for name in ("textbook_add", "round"):
        monkeypatch.setitem(
            registry._own,
            f"own{name[0]}",
            dataclasses.replace(tilescope.operators()[name], name=f"own{name[0]}", definition=None),
        )
    assert "Set tile to 0" in same_work("op=ownt&x1=4096&tile=64")
    assert same_work("op=ownr&x=4096&decimals=1") == set()


@pytest.mark.cpp
def test_a_cpp_operator_gets_suggestions_and_no_blame_for_blocks_that_were_not_run(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_own", {})
    main(["new", str(tmp_path / "add_custom"), "--cpp"])
    tilescope.load_operators(tmp_path / "add_custom")
    best = advise(planned("op=add_custom&x=300,101&y=300,101"), seconds=600).suggestions[0]
    assert best.case.cores < 48 and best.verdict == "no faults"
    sampled = planned("op=add_custom&x=65536,65537&y=65536,65537")
    assert sampled.schedule.estimated and "idle_cores" not in [
        found.name for found in tilescope.check(sampled).findings
    ]
    time = tilescope.estimate(sampled)
    assert time.limit == "memory" and time.microseconds < 1.25 * time.floor
