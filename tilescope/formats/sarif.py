"""Findings as SARIF 2.1.0, which CI services show beside the lines of a pull request."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from tilescope.model.case import Case
from tilescope.model.diagnostics import ExitStatus, Finding
from tilescope.model.finding_kinds import KINDS

_LEVELS = {"error": "error", "doubt": "warning", "warning": "warning", "note": "note"}


class Result(NamedTuple):
    case: Case
    finding: Finding
    command: str = ""  # that shows it again


def to_sarif(results: Sequence[Result], status: ExitStatus, unchecked: Iterable[str] = ()) -> str:
    """Paths count from the working folder, which in CI is the repository's."""
    names = sorted({result.finding.name for result in results})
    invocation = {
        "executionSuccessful": status in (ExitStatus.PASSED, ExitStatus.FAILED),
        "exitCode": int(status),
        "toolExecutionNotifications": [{"level": "warning", "message": {"text": text}} for text in unchecked],
    }
    run = {
        "invocations": [invocation],
        "results": [_result(result) | {"ruleIndex": names.index(result.finding.name)} for result in results],
        "tool": {"driver": {"name": "Tilescope", "rules": [*map(_rule, names)]}},
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _rule(name: str) -> dict[str, Any]:
    kind = KINDS[name]
    return {
        "id": name,
        "shortDescription": {"text": kind.title},
        "help": {"text": kind.advice},
        "defaultConfiguration": {"level": _LEVELS[kind.severity]},
    }


def _result(result: Result) -> dict[str, Any]:
    case, finding = result.case, result.finding
    text = "\n".join(filter(None, [finding.message, f"Case: {case}", result.command]))
    places = [_location(case, place) for place in filter(None, [finding.source, *finding.callers])]
    made: dict[str, Any] = {
        "ruleId": finding.name,
        "level": _LEVELS[finding.severity],
        "message": {"text": text.replace("[", r"\[").replace("]", r"\]")},  # brackets would mark a link
        "locations": places[:1] or _whole_operator(case),
        "properties": {"severity": finding.severity, "case": case.to_dict()},
    }
    return made | ({"stacks": [{"frames": [{"location": place} for place in places]}]} if finding.callers else {})


def _whole_operator(case: Case) -> list[dict[str, Any]]:
    """Some services refuse a result that has no place."""
    return [{"physicalLocation": {"artifactLocation": {"uri": _uri(Path(case.operator.folder or "."))}}}]


def _location(case: Case, place: str) -> dict[str, Any]:
    file, _, line = place.rpartition(":")
    artifact = {"uri": _uri(Path(case.operator.folder or "", file))}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": max(1, int(line))}}}


def _uri(path: Path) -> str:
    path, here = path.resolve(), Path.cwd().resolve()
    return quote(path.relative_to(here).as_posix()) if path.is_relative_to(here) else path.as_uri()
