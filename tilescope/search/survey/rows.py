"""The lines of a survey."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from tilescope.base import parse, words
from tilescope.checks import Finding, Report
from tilescope.formats.records import Entry, case_keys
from tilescope.model.case import Case
from tilescope.model.diagnostics import ExitStatus
from tilescope.schedule.stats import Stats
from tilescope.search.advice.suggesting import WORTH_SUGGESTING, Suggestion

Status = Literal["error", "rejected", "warning", "unchecked", "ok"]  # the worst first


@dataclass(frozen=True)
class Row:
    """One distinct case, and every row of the file that gives it."""

    entries: Sequence[Entry]
    case: Case | None = None
    edit: Mapping[str, Any] | None = None
    problem: str | None = None  # why there is no plan, or no report
    excused: bool = False  # the problem is our tiling's, and the launch ran other code
    mode: str | None = None
    block_dim: int | None = None
    stats: Stats | None = None
    report: Report | None = None
    estimated_us: float | None = None
    floor_us: float | None = None  # None for a launch that was measured on another number of cores
    suggestions: Sequence[Suggestion] | None = None  # None if none were looked for
    number: int = 0  # among the distinct cases, from 1, in the file's order
    exit_status: ExitStatus | None = None  # None if it went unchecked, as a skipped row does

    @property
    def status(self) -> Status:
        if self.report is None:
            return "rejected" if self.exit_status in (ExitStatus.FAILED, ExitStatus.UNUSABLE) else "unchecked"
        if self.report.of("error"):
            return "error"
        if self.report.status is ExitStatus.UNCHECKED:
            return "unchecked"
        if self.report.of("doubt"):
            return "unchecked"
        return "warning" if self.report.of("warning") else "unchecked" if self.report.unchecked else "ok"

    @property
    def findings(self) -> list[Finding]:
        """The worst first, without notes."""
        return [found for found in self.report.findings if found.severity != "note"] if self.report else []

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(entry.note for entry in self.entries if entry.note))

    @property
    def ids(self) -> list[str]:
        return _ids_of(self.entries)

    @property
    def launches(self) -> int:
        return sum(entry.repeats for entry in self.entries)

    @property
    def rows(self) -> int:
        return sum(entry.rows for entry in self.entries)

    @property
    def measured_us(self) -> float | None:
        return _mean_time(self.entries)

    def over_all_launches(self, microseconds: float) -> float:
        """Part of one launch's estimate. If the launch was measured to be faster, that same share of its real time."""
        if self.estimated_us and (measured := self.measured_us):
            microseconds *= min(1, measured / self.estimated_us)
        return microseconds * self.launches

    @property
    def lost_us(self) -> float | None:
        """The time above the floor, over all launches."""
        if not (self.estimated_us and self.floor_us):
            return None
        return self.over_all_launches(self.estimated_us - self.floor_us)

    @property
    def has_room(self) -> bool:
        """Whether it is far enough above its floor for a suggestion to be possible."""
        return bool(self.floor_us and self.estimated_us and self.floor_us <= WORTH_SUGGESTING * self.estimated_us)

    @property
    def saved_us(self) -> float | None:
        """By the best suggestion, over all launches."""
        if not (self.suggestions and self.estimated_us):
            return None
        return self.over_all_launches(self.estimated_us - self.suggestions[0].microseconds)

    def records(self) -> list[dict[str, Any]]:
        """What loads again as this line: a record for each block count that was measured, and mostly just one."""
        groups: dict[object, list[Entry]] = {}
        for entry in self.entries:
            groups.setdefault((entry.measured_blocks, entry.measured_us is None), []).append(entry)
        return [self.record_of(entries) for entries in groups.values()]

    def record_of(self, entries: Sequence[Entry]) -> dict[str, Any]:
        first, ids = entries[0], _ids_of(entries)
        counts = {"launches": sum(entry.repeats for entry in entries), "rows": sum(entry.rows for entry in entries)}
        more = {
            **{name: count for name, count in counts.items() if count != 1},
            "ids": ids if len(ids) > 1 else None,
            "measured_us": _mean_time(entries),
            "measured_blocks": first.measured_blocks,
            "other_code": first.other_code,
            "other_cores": first.other_cores,
        }
        case = case_keys(self.case, self.edit) if self.case else {}
        return {"id": first.id} | case | {name: value for name, value in more.items() if value is not None}

    def to_dict(self) -> dict[str, Any]:
        """A line of the table."""
        blocks = sorted({entry.measured_blocks for entry in self.entries if entry.measured_blocks})
        edits = [f"✎ {name}={parse.as_text(value)}" for name, value in (self.edit or {}).items()]
        return {
            "status": self.status,
            "id": str(self.entries[0].id),
            "case": self.case and " ".join([str(self.case), *edits]),
            "findings": ", ".join(words.spoken(found.name) for found in self.findings) or self.problem,
            "mode": self.mode,
            "cores used": self.stats and self.stats.cores_used,
            "blocks": self.block_dim,
            "measured blocks": ", ".join(map(str, blocks)) or None,
            "cores": self.case and self.case.cores,
            "rows": self.rows,
            "verdict": self.report and self.report.verdict,
            "estimated µs": _rounded(self.estimated_us),
            "measured µs": _rounded(self.measured_us),
            "note": " ".join(self.notes) or None,
            "chip": self.case and self.case.chip.name,
            "what-if": self.case and self.case.what_if,
            "launches": self.launches,
            "floor µs": _rounded(self.floor_us),
            "lost µs": _rounded(self.lost_us),
            "suggestion": self.suggestions[0].change if self.suggestions else None,
            "saved µs": _rounded(self.saved_us),
            "ids": ", ".join(self.ids),
        }


def _ids_of(entries: Iterable[Entry]) -> list[str]:
    return distinct(name for entry in entries for name in entry.ids or [entry.id])


def _mean_time(entries: Iterable[Entry]) -> float | None:
    timed = [(entry.measured_us, entry.repeats or 1) for entry in entries if entry.measured_us]
    return sum(time * count for time, count in timed) / sum(count for _, count in timed) if timed else None


def _rounded(microseconds: float | None) -> float | None:
    return None if microseconds is None else round(microseconds, 1)


class Skipped(NamedTuple):
    why: str
    ids: list[Any]

    def to_dict(self) -> dict[str, Any]:
        return {"why": self.why, "rows": len(self.ids), "ids": ", ".join(distinct(self.ids))}


class Unreached(NamedTuple):
    mode: str
    case: Case  # one that would reach it


def distinct(ids: Iterable[Any]) -> list[str]:
    return list(dict.fromkeys(map(str, ids)))


def case_record(name: Any, case: Case) -> dict[str, Any]:
    return {"id": name} | case_keys(case)
