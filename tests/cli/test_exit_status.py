"""No mishap ends in status 0, and none destroys a file."""

import shlex
from pathlib import Path

import pytest
from cpp_operators import COPY, probe
from own_operators import PLAIN_STARTER, scratch  # noqa: F401

from tilescope.base import limits
from tilescope.base.errors import BadInput, Lacking, OperatorError, Rejected, TooLarge
from tilescope.cli import main
from tilescope.model.diagnostics import ExitStatus
from tilescope.model.status import exit_status

pytestmark = pytest.mark.usefixtures("scratch")
FAULTY = "round 65537 --edit ubTailOfTailBlock=100"


def status(line):
    return main(shlex.split(line))


def test_an_error_outweighs_a_failed_build_which_outweighs_a_gap():
    outcomes = [Rejected("no"), OperatorError("typo"), Lacking("Cube"), ExitStatus.PASSED, None]
    assert [exit_status(outcomes[first:]) for first in range(6)] == [1, 2, 3, 0, 3, 3]
    assert [exit_status([error]) for error in (BadInput("?"), FileNotFoundError(), TooLarge("long"))] == [2, 2, 3]


@pytest.mark.parametrize("command", ["cases", "run --cases", "plan --cases"])
@pytest.mark.parametrize(("rows", "expected"), [("my_op,64", 3), ("my_op,64\nabs,64", 0), ("my_op,64\nabs,many", 1)])
def test_a_file_of_which_no_row_was_checked_does_not_pass(command, rows, expected):
    Path("cases.csv").write_text(f"op,x\n{rows}\n")
    assert status(f"{command} cases.csv") == expected


def test_a_survey_checks_the_values_of_a_user_s_operator():
    Path("mine.py").write_text(PLAIN_STARTER.replace("2 * piece + 1", "2 * piece"))
    Path("cases.csv").write_text("op,x\nmy_op,300x1001\n")
    assert status("cases cases.csv --ops mine.py") == 1


@pytest.mark.parametrize(
    "line",
    [
        "run my_op 2^30",
        "run my_op 2^30 --json",
        "report my_op 2^30",
        "compare my_op 64 --with x=2^30",
        "sweep my_op 64 --vary x.0=2^30,2^31",
        "run abs 2^57",
    ],
)
def test_what_a_limit_kept_from_running_does_not_pass(line):
    Path("mine.py").write_text(PLAIN_STARTER)
    assert status(f"{line} --ops mine.py") == 3


def test_a_run_that_is_stopped_is_not_excused_by_the_other_rows(monkeypatch):
    monkeypatch.setattr(limits, "PYTHON_EVENTS", 64)
    Path("mine.py").write_text(PLAIN_STARTER)
    Path("cases.csv").write_text("op,x\nabs,64\nmy_op,2^19\n")
    assert status("run --cases cases.csv --ops mine.py") == status("cases cases.csv --ops mine.py") == 3


def test_the_usual_sampling_and_a_missing_definition_pass():
    Path("mine.py").write_text(PLAIN_STARTER.replace("definition=", "# "))
    assert status("run my_op 5000 --ops mine.py") == status("run abs 2^40") == 0


def test_a_report_of_a_fault_is_written_and_fails():
    assert status(f"report {FAULTY} -o out.html") == 1
    assert "unwritten_output" in Path("out.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", ["report", "trace"])
def test_only_our_own_output_is_replaced_without_force(command, capsys):
    Path("link").symlink_to("mine")
    for text in (PLAIN_STARTER, "<!doctype html><p>Made by Tilescope", '{"traceEvents":[]}'):
        Path("mine").write_text(text)
        assert status(f"{command} abs 8 -o mine") == status(f"{command} abs 8 -o link") == 2
        assert Path("mine").read_text() == text and "--force" in capsys.readouterr().err
    assert status(f"{command} abs 8 -o mine --force") == status(f"{command} neg 8 -o mine") == 0
    assert "op=neg" in Path("mine").read_text(encoding="utf-8")


@pytest.mark.cpp
def test_a_dtype_that_does_not_build_fails_every_command():
    probe("probe", kernel=f'static_assert(sizeof(DTYPE_X) == 4, "floats alone");\n{COPY}')
    Path("cases.csv").write_text("op,x,dtype\nprobe,8,float32\nprobe,8,float16\n")
    lines = [
        "hunt probe 8 --tries 8 --max-elements 100",
        "sweep probe 8 --vary dtype=float32,float16",
        "compare probe 8 --with dtype=float16",
        "cases cases.csv",
        "run --cases cases.csv",
    ]
    assert [status(f"{line} --ops probe") for line in lines] == [2] * len(lines)
