"""A whole file of cases at once: repeats folded, the worst first, and the modes that it never reaches."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from tilescope.base import limits, parse, progress, words
from tilescope.base.errors import Rejected
from tilescope.checks import Finding, Report
from tilescope.cost import estimate
from tilescope.engine.evaluation import evaluate
from tilescope.formats.case_files import read_entries
from tilescope.formats.records import Entry, case_keys
from tilescope.host.planning import plan
from tilescope.model.case import Case, examples
from tilescope.schedule.stats import Stats

Status = Literal["error", "rejected", "warning", "unchecked", "ok"]  # the worst first
OTHER_CODE = (
    "The profile's chip may run other code than the tiling that Tilescope has, "
    "so a measured block count can differ from the plan's without either being wrong."
)


@dataclass(frozen=True)
class Row:
    """One distinct case, and every row of the file that gives it."""

    entries: Sequence[Entry]
    case: Case | None = None
    edit: Mapping[str, Any] | None = None
    problem: str | None = None  # why there is no plan, or no report
    mode: str | None = None
    block_dim: int | None = None
    stats: Stats | None = None
    report: Report | None = None
    estimated_us: float | None = None

    @property
    def status(self) -> Status:
        if self.report is None:
            return "rejected" if self.mode is None else "unchecked"
        if self.report.of("error"):
            return "error"
        return "warning" if self.report.of("warning") else "unchecked" if self.report.unchecked else "ok"

    @property
    def findings(self) -> list[Finding]:
        """Errors, then warnings."""
        return [*self.report.of("error"), *self.report.of("warning")] if self.report else []

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(entry.note for entry in self.entries if entry.note))

    def to_dict(self) -> dict[str, Any]:
        """A line of the table."""
        blocks = sorted({entry.measured_blocks for entry in self.entries if entry.measured_blocks})
        times = [entry.measured_us for entry in self.entries if entry.measured_us]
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
            "rows": len(self.entries),
            "verdict": self.report and self.report.verdict,
            "estimated µs": self.estimated_us and round(self.estimated_us, 1),
            "measured µs": round(sum(times) / len(times), 1) if times else None,
            "note": " ".join(self.notes) or None,
        }


class Skipped(NamedTuple):
    why: str
    ids: list[Any]

    def to_dict(self) -> dict[str, Any]:
        return {"why": self.why, "rows": len(self.ids), "ids": ", ".join(distinct(self.ids))}


class Unreached(NamedTuple):
    mode: str
    case: Case  # one that would reach it

    def to_dict(self) -> dict[str, Any]:
        return {"operator": self.case.operator.label, "mode": self.mode, "a case that reaches it": str(self.case)}


@dataclass(frozen=True)
class Survey:
    rows: list[Row]  # the worst first
    skipped: list[Skipped]
    unreached: list[Unreached]  # of the operators that the file has

    @property
    def failed(self) -> bool:
        return any(row.status in ("error", "rejected") for row in self.rows)

    @property
    def measured(self) -> bool:
        return any(entry.measured_blocks for row in self.rows for entry in row.entries)

    @property
    def summary(self) -> str:
        skipped = sum(len(group.ids) for group in self.skipped)
        total = skipped + sum(len(row.entries) for row in self.rows)
        statuses = [row.status for row in self.rows]
        phrases = ("with errors", "rejected", "with warnings", "not fully checked", "ok")
        counts = [(statuses.count(status), phrase) for status, phrase in zip(get_args(Status), phrases, strict=True)]
        detail = ", ".join(f"{count:,} {phrase}" for count, phrase in counts if count)
        cases = words.count(len(self.rows), "distinct case") + (f" ({detail})" if detail else "")
        return f"{words.count(total, 'row')}: {cases}, and {skipped:,} skipped."

    def table(self) -> list[dict[str, Any]]:
        """A line for each distinct case, without the columns that none of them fills."""
        lines = [row.to_dict() for row in self.rows]
        filled = {name for line in lines for name, value in line.items() if value is not None}
        return [{name: value for name, value in line.items() if name in filled} for line in lines]

    def records(self) -> list[dict[str, Any]]:
        """The distinct cases, which load again as JSON Lines."""
        return [case_record(row.entries[0].id, row.case, row.edit) for row in self.rows if row.case]


def distinct(ids: Iterable[Any]) -> list[str]:
    return list(dict.fromkeys(map(str, ids)))


def case_record(name: Any, case: Case, edit: Mapping[str, Any] | None = None) -> dict[str, Any]:
    return {"id": name} | case_keys(case, edit)


def survey(
    file: bytes | str | os.PathLike[str],
    platform: Mapping[str, Any] | None = None,
    *,
    simulate_up_to: int = limits.SURVEYED_ELEMENTS,
) -> Survey:
    """Plan and check every distinct case of a file, given as its path or its bytes. Raises BadInput if unreadable."""
    entries = read_entries(file if isinstance(file, bytes) else Path(file).read_bytes(), platform)
    named = [replace(one, id=f"row {number}") if one.id is None else one for number, one in enumerate(entries, 1)]
    skipped: dict[str, list[Any]] = {}
    for entry in named:
        if entry.skipped:
            skipped.setdefault(entry.skipped, []).append(entry.id)
    folded = _folded(entry for entry in named if not entry.skipped)
    rows = []
    for done, row in enumerate(folded):
        with progress.step(f"Checking case {done + 1:,} of {len(folded):,}", done / len(folded)):
            rows.append(_examined(row, simulate_up_to))
    # Among equals, the case on which the file spends most time is the one most worth mending.
    rows.sort(key=lambda row: (get_args(Status).index(row.status), -len(row.entries) * (row.estimated_us or 0)))
    by_count = sorted(map(Skipped._make, skipped.items()), key=lambda group: -len(group.ids))
    return Survey(rows, by_count, _unreached(rows))


def _folded(entries: Iterable[Entry]) -> list[Row]:
    """Rows fold if they mean the same case, however they spell it."""
    read: dict[str, Case | str] = {}  # a profile repeats a few cases thousands of times
    groups: dict[tuple[str, str], tuple[Case | str, list[Entry]]] = {}
    for entry in entries:
        spelled = repr(entry.case)
        case = entry.rejected or read.get(spelled) or read.setdefault(spelled, _case_or_why_not(entry))
        groups.setdefault((repr(case), repr(entry.edit or None)), (case, []))[1].append(entry)
    return [Row(same, case) if isinstance(case, Case) else Row(same, problem=case) for case, same in groups.values()]


def _case_or_why_not(entry: Entry) -> Case | str:
    try:
        return Case.from_dict(entry.case or {})
    except Rejected as error:
        return str(error)


def _examined(row: Row, simulate_up_to: int) -> Row:
    if row.case is None:
        return row
    edit = row.entries[0].edit
    result = evaluate(row.case, edit, budget=simulate_up_to)
    made, problem = result.plan, str(result.problem) if result.problem else None
    if made is None or (result.problem and not result.too_large):
        return replace(row, edit=edit if isinstance(edit, Mapping) else None, problem=problem)
    row = replace(row, edit=made.edit, mode=made.mode, block_dim=made.block_dim, problem=problem)
    if result.report is None:
        return row
    return replace(row, stats=made.stats, report=result.report, estimated_us=estimate(made).microseconds)


def _unreached(rows: Sequence[Row]) -> list[Unreached]:
    cases = [row.case for row in rows if row.case]
    seen = {(row.case.op, row.mode) for row in rows if row.case}
    missing = []
    for operator in sorted({case.operator for case in cases}, key=lambda operator: (operator.rank, operator.name)):
        for example in examples(operator).values():
            if (operator.name, mode := plan(example).mode) not in seen:
                seen.add((operator.name, mode))
                missing.append(Unreached(mode, example))
    return missing
