"""From a file to its survey."""

import os
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from tilescope.base import limits, progress, words
from tilescope.base.errors import Rejected
from tilescope.checks import Report
from tilescope.cost import duration, estimate
from tilescope.engine.evaluation import evaluate
from tilescope.formats.case_files import read_entries
from tilescope.formats.records import Entry
from tilescope.formats.text import content_of
from tilescope.host.planning import plan
from tilescope.model.case import Case, examples
from tilescope.search.advice.suggesting import WORTH_SUGGESTING, advise
from tilescope.search.survey.fitting import Fit, fit_of
from tilescope.search.survey.rows import Row, Skipped, Status, Unreached, case_record

OTHER_CODE = (
    "The profile's chip may run other code than the tiling that Tilescope has, "
    "so a measured block count can differ from the plan's without either being wrong."
)
_OTHER_CORES = "The launch was measured on a chip with another number of cores. Choose its chip to see what it wastes."
_RANKS: dict[Status, int] = {"error": 0, "rejected": 1, "warning": 2, "unchecked": 3, "ok": 3}
_ADVISED_ROWS = 30
_SLIPS_NAMED = 3


@dataclass(frozen=True)
class Survey:
    rows: list[Row]  # the worst first
    skipped: list[Skipped]
    unreached: list[Unreached]  # of the operators that the file has
    slips: dict[str, str] = field(default_factory=dict)  # skipped rows' operators, and what each may have meant
    fit: Fit | None = None  # for a profile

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
        slips = [f" {words.quoted(name)} may be a slip for {meant}." for name, meant in self.slips.items()]
        return f"{words.count(total, 'row')}: {cases}, and {skipped:,} skipped." + "".join(slips[:_SLIPS_NAMED])

    @property
    def savings(self) -> str | None:
        """What the suggestions come to, if there was anything to time."""
        timed = [row for row in self.rows if row.lost_us is not None]
        whole = sum((row.estimated_us or 0) * row.launches for row in timed)
        if not whole:
            return None
        saved = [row.saved_us for row in timed if row.saved_us]
        left = sum(row.suggestions is None and _has_room(row) for row in timed)
        rest = f" Changes were not tried for {words.count(left, 'case')} that lose less." if left else ""
        if not saved:
            return f"No change that was tried saves a tenth of a case's time.{rest}"
        return (
            f"Suggestions for {words.count(len(saved), 'case')} would save {duration(sum(saved))} "
            f"of an estimated {duration(whole)}.{rest}"
        )

    def only(
        self, statuses: Collection[str] = (), ops: Collection[str] = (), findings: Collection[str] = ()
    ) -> "Survey":
        """The rows that have one of these statuses, operators and findings. What is left empty lets all pass."""

        def passes(row: Row) -> bool:
            names = {found.name for found in row.findings}
            return (
                (not statuses or row.status in statuses)
                and (not ops or (row.case is not None and row.case.op in ops))
                and (not findings or not names.isdisjoint(findings))
            )

        unreached = [missing for missing in self.unreached if not ops or missing.case.op in ops]
        return replace(self, rows=[*filter(passes, self.rows)], unreached=unreached)

    def table(self) -> list[dict[str, Any]]:
        """A line for each distinct case, without the columns that none of them fills."""
        lines = [row.to_dict() for row in self.rows]
        filled = {name for line in lines for name, value in line.items() if value is not None}
        return [{name: value for name, value in line.items() if name in filled} for line in lines]

    def records(self) -> list[dict[str, Any]]:
        """The distinct cases, which load again as JSON Lines."""
        return [
            case_record(row.entries[0].id, row.case, row.edit) | ({"ids": row.ids} if len(row.ids) > 1 else {})
            for row in self.rows
            if row.case
        ]


def survey(
    file: bytes | str | os.PathLike[str],
    platform: Mapping[str, Any] | None = None,
    *,
    simulate_up_to: int = limits.SURVEYED_ELEMENTS,
) -> Survey:
    """Plan and check every distinct case of a file, given as its path or its bytes. Raises BadInput if unreadable."""
    entries = read_entries(file if isinstance(file, bytes) else content_of(file), platform)
    named = [replace(one, id=f"row {number}") if one.id is None else one for number, one in enumerate(entries, 1)]
    skipped: dict[str, list[Any]] = {}
    for entry in named:
        if entry.skipped:
            skipped.setdefault(entry.skipped, []).append(entry.id)
    folded, fit = _folded(entry for entry in named if not entry.skipped), fit_of(named)
    rows = []
    for done, row in enumerate(folded):
        with progress.step(f"Checking case {done + 1:,} of {len(folded):,}", done / len(folded)):
            examined = _examined(row, simulate_up_to)
        rows.append(examined if platform or not _ran_on_other_cores(row, fit) else _unranked(examined))
    rows = sorted(_advised(rows, simulate_up_to), key=_rank)
    by_count = sorted(map(Skipped._make, skipped.items()), key=lambda group: -len(group.ids))
    slips = {str(entry.case["op"]): entry.meant for entry in named if entry.meant and isinstance(entry.case, Mapping)}
    return Survey(rows, by_count, _unreached(rows), slips, fit)


def _rank(row: Row) -> tuple[int, float, float]:
    return _RANKS[row.status], -(row.lost_us or 0), -(row.estimated_us or 0) * row.launches


def _folded(entries: Iterable[Entry]) -> list[Row]:
    """Rows fold if they mean the same case, however they spell it."""
    read: dict[str, Case | str] = {}  # a profile repeats a few cases thousands of times
    groups: dict[tuple[object, ...], tuple[Case | str, list[Entry]]] = {}
    for entry in entries:
        spelled = repr(entry.case)
        case = entry.rejected or read.get(spelled) or read.setdefault(spelled, _case_or_why_not(entry))
        groups.setdefault((repr(case), repr(entry.edit or None), entry.other_code), (case, []))[1].append(entry)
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
    if excuse := row.entries[0].excuse_for(result):
        row = replace(row, problem=excuse, excused=True)
        return replace(row, mode=made.mode, block_dim=made.block_dim) if made else row
    if made is None or (result.problem and not result.too_large):
        return replace(row, edit=edit if isinstance(edit, Mapping) else None, problem=problem)
    row = replace(row, edit=made.edit, mode=made.mode, block_dim=made.block_dim, problem=problem)
    if result.report is None:
        return row
    cost = estimate(made)
    return replace(row, stats=made.stats, report=result.report, estimated_us=cost.microseconds, floor_us=cost.floor)


def _ran_on_other_cores(row: Row, fit: Fit | None) -> bool:
    return bool(fit and row.case and row.case.cores != fit.cores)


def _unranked(row: Row) -> Row:
    """What a plan wastes on cores that the launch never had is no loss of the launch's."""
    if row.report is None:
        return row
    findings = [
        replace(found, severity="note", advice=_OTHER_CORES) if found.severity == "warning" else found
        for found in row.report.findings
    ]
    return replace(row, report=Report(findings, row.report.unchecked), floor_us=None)


def _has_room(row: Row) -> bool:
    return bool(row.floor_us and row.estimated_us and row.floor_us <= WORTH_SUGGESTING * row.estimated_us)


def _advised(rows: Sequence[Row], simulate_up_to: int) -> list[Row]:
    """With suggestions for the cases that lose most, as far as time allows."""
    advised, deadline = list(rows), time.monotonic() + 2 * limits.ADVICE_SECONDS
    places = [place for place, row in enumerate(rows) if _has_room(row)]
    places = sorted(places, key=lambda place: -(rows[place].lost_us or 0))[:_ADVISED_ROWS]
    for done, place in enumerate(places):
        if (row := rows[place]).case and time.monotonic() < deadline:
            with progress.step(f"Trying changes to case {done + 1} of {len(places)}", done / len(places)):
                advice = advise(plan(row.case, row.edit), limits.ADVICE_SECONDS / 4, simulate_up_to)
            advised[place] = replace(row, suggestions=advice.suggestions)
    return advised


def _unreached(rows: Sequence[Row]) -> list[Unreached]:
    cases = [row.case for row in rows if row.case]
    seen = {(row.case.op, row.mode) for row in rows if row.case}
    missing = []
    for operator in sorted({case.operator for case in cases}, key=lambda operator: (operator.rank, operator.name)):
        for example in examples(operator).values():
            if (made := evaluate(example, depth="plan").plan) and (operator.name, mode := made.mode) not in seen:
                seen.add((operator.name, mode))
                missing.append(Unreached(mode, example))
    return missing
