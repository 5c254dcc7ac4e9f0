import json
import shlex
from pathlib import Path

import pytest

import tilescope
from tilescope.base import progress
from tilescope.cli import main
from tilescope.model import registry
from tilescope.search.hunt import hunter

OPS = str(Path(__file__).with_name("searched_operators.py"))


@pytest.fixture(autouse=True)
def own_operators(monkeypatch):
    monkeypatch.setattr(registry, "_own", {})
    tilescope.load_operators(OPS)


def hunt(op, **options):
    return tilescope.hunt(op, seconds=3600, **options)


def test_finds_the_nchw_faults_of_upsample_nearest():
    faults = {find.name: find for find in hunt("upsample_nearest", tries=40, seed=1).faults}
    for name, width in (("wrong_output", 4), ("read_out_of_bounds", 1)):
        case = faults[name].case
        assert faults[name].minimal and name in tilescope.run(case).faults
        assert (case.attrs["format"], case.attrs["output_size"]) == ("NCHW", (1, 2))
        assert case.sizes["x"] <= width


@pytest.mark.parametrize("seed", [0, 1])
def test_finds_the_oversized_padding_of_prelu_which_no_example_has(seed):
    found = hunt("prelu", tries=120, seed=seed, dtype="fp32")
    (fault,) = found.faults
    assert (fault.name, fault.case.inputs["x"]) == ("oversized_padding", (1, 6977))
    assert len(found.modes) == 7 and found.waste
    for find in found.waste:
        for case in (find.case, find.worst_case):
            report = tilescope.check(tilescope.plan(case), simulate_up_to=0)
            assert find.name in [finding.name for finding in report.of("warning")]


def test_a_seed_decides_everything():
    first, again, other = (hunt("fill", tries=25, seed=seed) for seed in (5, "5", 6))
    assert first == again != other
    assert first.tries == 25 and not first.faults


def test_keeps_within_its_bounds(monkeypatch):
    tried, examine = [], hunter.examine
    monkeypatch.setattr(hunter, "examine", lambda case, limit: tried.append(case) or examine(case, limit))
    bounds = {"max_elements": "2^12", "max_axis": 50, "dtype": "half", "attrs": {"Format": "nhwc"}}
    assert not hunt("UpsampleNearest", soc="910b3", tries=30, **bounds).faults
    assert {(case.dtype, case.cores, case.attrs["format"]) for case in tried} == {("float16", 40, "NHWC")}
    assert max(max(case.sizes.values()) for case in tried) <= 4096
    assert max(max(*case.inputs["x"], *case.attrs["output_size"]) for case in tried) <= 50


def test_stops_when_the_bounds_are_exhausted():
    assert hunt("search_sound", max_elements=3).tries == 3


def test_stops_when_the_time_is_up(monkeypatch):
    clock = iter(range(10**6))
    monkeypatch.setattr(hunter, "time", type("Clock", (), {"monotonic": lambda: next(clock)}))
    found = tilescope.hunt("search_lost_tail", seconds=6)
    assert found.timed_out and found.tries < 6 and "time ran out" in found.summary
    assert not all(find.minimal for find in found.finds)


def test_a_listener_can_stop_it():
    def stop(task, done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), progress.listening(stop):
        hunt("round")


def test_finds_a_misplaced_load_that_only_a_large_simulation_shows():
    (fault,) = hunt("search_late_slip", tries=40, max_elements=2**20).faults
    assert (fault.name, fault.case.inputs["x"]) == ("wrong_output", (100 * 1024 + 1,))


def test_a_crash_is_a_fault_with_its_line():
    (fault,) = hunt("search_crash", tries=20, max_elements=2**14).faults
    assert (fault.name, fault.case.inputs["x"]) == ("operator_error", (5001,))
    assert "searched_operators.py, line" in fault.finding.message


def test_the_command_fails_until_a_tail_bug_is_mended(capsys):
    options = ["--ops", OPS, "--tries", "20", "--max-elements", "2^14", "--seconds", "3600"]
    assert main(["hunt", "search_lost_tail", *options]) == 1
    text = capsys.readouterr().out
    assert "FAULT unwritten_output" in text and "minimal: search_lost_tail float32 x=[1025]" in text
    command = next(line for line in text.splitlines() if "tilescope run" in line)
    assert main(shlex.split(command)[1:]) == 1
    assert main(["hunt", "search_sound", *options]) == 0


def test_json_records_load_as_cases(capsys, tmp_path):
    assert main(["hunt", "textbook_add", "--tries", "10", "--seconds", "3600", "--json"]) == 1
    (tmp_path / "finds.jsonl").write_text(capsys.readouterr().out)
    assert main(["run", "--cases", str(tmp_path / "finds.jsonl"), "--json"]) == 1
    faults = [record for record in map(json.loads, capsys.readouterr().out.splitlines()) if "bounds" in record["id"]]
    assert faults and all(record["id"] in record["kernel"]["faults"] for record in faults)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("prelo", "Did you mean prelu"),
        ("prelu --tries 0", "tries: 0 is outside"),
        ("prelu --seconds soon", "seconds: 'soon'"),
        ("prelu --dtype int8", "does not take int8"),
        ("prelu --attr slope=1", "no attribute 'slope'"),
    ],
)
def test_a_wrong_call_names_its_cause(arguments, cause, capsys):
    assert main(["hunt", *arguments.split()]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [("round --ub 8", "UB is too small"), ("fill --attr dims=100,100 --max-elements 10", "no case to try")],
)
def test_with_no_case_to_try_nothing_is_checked(arguments, cause, capsys):
    assert main(["hunt", *arguments.split()]) == 3
    assert cause in capsys.readouterr().err


def test_starts_from_a_given_case(capsys):
    start = {"inputs": {"x": [3, 700]}, "cores": 2}
    found = hunt("search_lost_tail", start=[start], tries=1)
    assert found.faults[0].worst_case == tilescope.Case("search_lost_tail", **start)
    assert main(["hunt", "search_lost_tail", "3,700", "--ops", OPS, "--tries", "1"]) == 1
    assert "searched_operators.py:" in capsys.readouterr().out
    with pytest.raises(tilescope.Rejected, match="cannot start from a case of round"):
        hunt("search_sound", start=[{"op": "round", "inputs": {"x": [1]}}])


def test_reaches_past_32_bits_unless_it_is_bounded():
    (fault,) = hunt("search_narrow", tries=25).faults
    assert (fault.name, fault.case.inputs["x"], fault.minimal) == ("integer_overflow", (2**31,), True)
    assert not hunt("search_narrow", tries=25, max_elements=2**22).faults


def test_large_cases_are_told_of_once():
    assert tilescope.hunt("upsample_nearest", tries=100).summary.count("traced for only a few tiles") == 1


def test_a_dtype_that_was_never_tried_is_not_called_refused():
    summary = hunt("fill", tries=1).summary
    assert "int64" in summary.partition("No case in ")[2] and "refused" not in summary
