"""Findings that the user has asked not to hear of: by a comment on their line, or everywhere by name."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path

from tilescope.base import words
from tilescope.base.errors import BadInput
from tilescope.model.diagnostics import Finding, Report
from tilescope.model.finding_kinds import KINDS
from tilescope.model.premises import Cause, Reason

_COMMENT = re.compile(r"tilescope:\s*ignore\s*\[([^\]]*)\]")
_everywhere: list[str] = []  # for the whole process, as the app and a folder's hunts work in threads of their own


@contextmanager
def ignoring(*names: str) -> Iterator[None]:
    """Silence findings of these names for a while, as --ignore does."""
    known = [_known(name) for listed in names for name in _names_in(listed)]
    _everywhere.extend(known)
    try:
        yield
    finally:
        for name in known:
            _everywhere.remove(name)


def _names_in(listed: str) -> list[str]:
    return re.findall(r"[^\s,]+", listed.lower().replace("-", "_"))


def _known(name: str) -> str:
    if name in KINDS:
        return name
    hint = "".join(f" Did you mean {near}?" for near in get_close_matches(name, KINDS, n=1))
    raise BadInput(f"There is no finding {words.quoted(name)} to ignore.{hint}", "ignore")


def silenced(folder: Path | None, report: Report) -> Report:
    """The report with those findings set aside. Their places count from `folder`."""
    quiet = [finding for finding in report.findings if _is_ignored(folder, finding)]
    if not quiet:
        return report
    gaps = [_extent(finding) for finding in quiet if finding.name == "unwritten_output"]
    quiet += [
        one for one in report.findings if one.name == "wrong_output" and _extent(one) in gaps and one not in quiet
    ]
    left, unchecked = [finding for finding in report.findings if finding not in quiet], dict(report.unchecked)
    if not any(finding.accuses for finding in left):  # what a fault has kept from being checked is still unchecked
        stopped = {name: str(why) for name, why in unchecked.items() if why.cause is Cause.STOPPED}
        stopped |= {one.name: one.message for one in quiet if one.kind.topic == "stop" or one.name == "operator_error"}
        unchecked |= {name: Reason(Cause.INCONCLUSIVE, why) for name, why in stopped.items()}
    return replace(report, findings=left, unchecked=unchecked, silenced=[*report.silenced, *quiet])


def _extent(finding: Finding) -> tuple[object, ...]:
    """An output that is wrong in just its gap is that gap, told again."""
    return finding.tensor, finding.start, finding.amount


def _is_ignored(folder: Path | None, finding: Finding) -> bool:
    if finding.name in _everywhere:
        return True
    places = [finding.source, *finding.callers] if finding.source else []
    return any(finding.name in _ignored_at(folder, place) for place in places)


def _ignored_at(folder: Path | None, place: str) -> list[str]:
    file, _, line = place.rpartition(":")
    path = Path(folder or "", file)
    if not (line.isdigit() and path.is_file()):
        return []
    written = _lines_of(path, path.stat().st_mtime_ns)[int(line) - 1 : int(line)]
    return [name for listed in _COMMENT.findall("".join(written)) for name in _names_in(listed)]


@lru_cache(maxsize=256)
def _lines_of(path: Path, saved_at: int) -> list[str]:
    return path.read_text(encoding="utf-8", errors="replace").split("\n")
