import copy
import json
import re
import tomllib
from pathlib import Path

import pytest

import tilescope
from tilescope.base.errors import Lacking
from tilescope.model.diagnostics import ExitStatus, Finding, Report
from tilescope.model.finding_kinds import KINDS
from tilescope.model.premises import Cause, Origin, Premise, Reason, Subject

ROOT = Path(__file__).parents[2]
GAP = Finding.of("unwritten_output", "A gap.", 1, "elements")


def test_every_name_that_the_runtime_reports_is_in_the_table():
    code = "".join(file.read_text() for file in ROOT.glob("tilescope/cpp/**/*.cpp"))
    names = set(re.findall(r'\b(?:Report|FaultAt)\(\s*"(\w+)"', code))
    rules = tomllib.loads((ROOT / "tilescope/cpp/rules/rules.toml").read_text(encoding="utf-8"))
    assert "missing_sync" in names and names <= KINDS.keys() | rules.keys()


@pytest.mark.parametrize("origin", Origin)
def test_only_an_assumption_makes_an_error_a_doubt(origin):
    report = Report([GAP.resting_on(Premise(Subject.OUTPUT_SHAPE, origin, ("y",), "Is y that long?"))], {})
    if origin is Origin.ASSUMED:
        assert (report.status, report.faults, report.verdict) == (3, [], "in doubt: unwritten output")
        assert report.findings[0].message == "A gap. Is y that long?"
    else:
        assert (report.status, report.faults) == (1, ["unwritten_output"])


def test_a_limit_leaves_a_case_unchecked_and_the_usual_sampling_does_not():
    huge = tilescope.check(tilescope.plan({"op": "round", "inputs": {"x": [2**30]}}))
    assert {reason.cause for reason in huge.unchecked.values()} == {Cause.TRACED_IN_PART}
    assert huge.status is ExitStatus.PASSED
    assert Report([], {"wrong_output": Reason(Cause.LIMIT, "Stopped.")}).status is ExitStatus.UNCHECKED


def test_a_reason_is_text_to_those_who_only_read_it():
    reason = Reason(Cause.HUGE, "Too large.")
    assert json.dumps(reason) == '"Too large."' and copy.deepcopy(reason).cause is Cause.HUGE


def test_a_gap_of_ours_keeps_its_parts_when_more_is_said():
    gap = Lacking("Mmad", "k.cpp:3", detail="The compiler said:\n...").copied("\nSee --include.")
    assert (gap.what, gap.place, gap.brief) == ("Mmad", "k.cpp:3", "Tilescope lacks Mmad, which k.cpp:3 uses.")
    assert str(gap).endswith("...\nSee --include.")
