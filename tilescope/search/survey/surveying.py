"""From a file to its survey."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tilescope.base import limits, progress
from tilescope.base.errors import Rejected
from tilescope.base.translation import phrase
from tilescope.cost import estimate
from tilescope.engine.evaluation import evaluate
from tilescope.formats.case_files import read_entries
from tilescope.formats.records import Entry
from tilescope.formats.text import content_of
from tilescope.host.planning import plan
from tilescope.model.case import Case, examples
from tilescope.model.diagnostics import ExitStatus
from tilescope.model.registry import is_built_in, is_compiled
from tilescope.model.status import row_status
from tilescope.search.advice.suggesting import advise, timer
from tilescope.search.survey.fitting import ChipFit, fit_of
from tilescope.search.survey.result import Survey
from tilescope.search.survey.rows import Row, Skipped, Unreached

OTHER_CODE = phrase(
    "The profile's chip may run other code than the tiling that Tilescope has, "
    "so a measured block count can differ from the plan's without either being wrong."
)
_OTHER_CORES = "The launch was measured on a chip with another number of cores. Choose its chip to see what it wastes."
_ADVISED_ROWS = 30


def survey(
    file: bytes | str | os.PathLike[str],
    platform: Mapping[str, Any] | None = None,
    *,
    simulate_up_to: int | None = None,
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
        row = _with_cores_judged(row, fit, has_platform=bool(platform))
        with progress.step(f"Checking case {done + 1:,} of {len(folded):,}", done / len(folded)):
            examined = _examined(replace(row, number=done + 1), simulate_up_to)
        rows.append(_unranked(examined) if row.entries[0].other_cores else examined)
    rows = sorted(_advised(rows, simulate_up_to), key=_rank)
    by_count = sorted(map(Skipped._make, skipped.items()), key=lambda group: -len(group.ids))
    typos = {str(entry.case["op"]): entry.meant for entry in named if entry.meant and isinstance(entry.case, Mapping)}
    return Survey(rows, by_count, _unreached(rows), typos, fit, [entry.id for entry in named if entry.is_hidden])


def _rank(row: Row) -> tuple[bool, bool, bool, float, float]:
    """A case that is within a tenth of its floor comes last, however large: what it loses cannot be won back."""
    time_taken = row.over_all_launches(row.estimated_us or 0)
    return row.status != "error", row.status != "rejected", not row.has_room, -(row.lost_us or 0), -time_taken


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


def _budget(case: Case, edit: object, simulate_up_to: int | None) -> int:
    """Recorded cases vouch for the values of a built-in operator's own plans, and nothing does for the rest."""
    if simulate_up_to is not None:
        return simulate_up_to
    return limits.SURVEYED_ELEMENTS if is_built_in(case.operator) and not edit else limits.SURVEYED_OWN_ELEMENTS


def _examined(row: Row, simulate_up_to: int | None) -> Row:
    if row.case is None:
        return replace(row, exit_status=row_status(row.entries[0].outcome or ExitStatus.FAILED))
    edit = row.entries[0].edit
    result = evaluate(row.case, edit, budget=_budget(row.case, edit, simulate_up_to))
    made, problem = result.plan, str(result.problem) if result.problem else None
    if excuse := row.entries[0].excuse_for(result):
        row = replace(row, problem=excuse, excused=True)
        return replace(row, mode=made.mode, block_dim=made.block_dim) if made else row
    row = replace(row, exit_status=row_status(result.problem or result.report))
    if made is None or (result.problem and not result.too_large):
        return replace(row, edit=edit if isinstance(edit, Mapping) else None, problem=problem)
    row = replace(row, edit=made.edit, mode=made.mode, block_dim=made.block_dim, problem=problem)
    if result.report is None:
        return row
    cost = estimate(made)
    return replace(row, stats=made.stats, report=result.report, estimated_us=cost.microseconds, floor_us=cost.floor)


def _with_cores_judged(row: Row, fit: ChipFit | None, has_platform: bool) -> Row:
    """The entries keep the answer, since a download lacks the launches of other operators that showed the chip."""
    is_measured = fit or any(entry.measured_blocks for entry in row.entries)
    if not is_measured or row.entries[0].other_cores is not None:
        return row
    differs = bool(fit and row.case and row.case.cores != fit.cores and not has_platform)
    return replace(row, entries=[replace(entry, other_cores=differs) for entry in row.entries])


def _unranked(row: Row) -> Row:
    """What a plan wastes on cores that the launch never had is no loss of the launch's."""
    if row.report is None:
        return row
    findings = [
        replace(found, severity="note", advice=_OTHER_CORES) if found.severity == "warning" else found
        for found in row.report.findings
    ]
    return replace(row, report=replace(row.report, findings=findings), floor_us=None)


def _advised(rows: Sequence[Row], simulate_up_to: int | None) -> list[Row]:
    """With suggestions for the cases that lose most, as far as time allows."""
    advised = list(rows)
    is_up = {compiled: timer(2 * limits.ADVICE_SECONDS, compiled) for compiled in (False, True)}
    places = [place for place, row in enumerate(rows) if row.has_room]
    places = sorted(places, key=lambda place: -(rows[place].lost_us or 0))[:_ADVISED_ROWS]
    for done, place in enumerate(places):
        if (row := rows[place]).case and not is_up[is_compiled(row.case.op)]():
            with progress.step(f"Trying changes to case {done + 1} of {len(places)}", done / len(places)):
                budget = limits.SURVEYED_ELEMENTS if simulate_up_to is None else simulate_up_to
                advice = advise(plan(row.case, row.edit), limits.ADVICE_SECONDS / 4, budget)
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
