"""Hunts as text for people, and for editors that jump to `file:line:`."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from tilescope.base import parse, words
from tilescope.formats.links import link
from tilescope.model.case import Case
from tilescope.model.declaration import Operator
from tilescope.search.hunt.finds import Find
from tilescope.search.hunt.many import OperatorHunt
from tilescope.search.hunt.tried import Tried

_HEADINGS = ("Operator", "Result", "Cases", "Fault", "Minimal case")


def tried_lines(tried: Tried) -> Iterator[str]:
    rows = list(tried.rows())
    width = max(len(heading) for heading, _ in rows)
    return (words.printable(f"  {heading:<{width}}  {what}") for heading, what in rows)


def find_lines(find: Find, flags: Sequence[str]) -> Iterator[str]:
    kind = "SIZE LIMIT" if find.is_size_limit else "FAULT" if find.is_fault else find.kind
    yield f"\n{kind} {find.name}, in {find.count:,} of the cases"
    size = "minimal" if find.minimal else "smallest tried" if find.kind == "warning" else "smallest so far"
    yield f"  {size}: {find.case} ({find.mode or 'no plan'})"
    yield f"    {find.message}"
    if find.kind == "waste":
        yield f"  worst: {find.worst_case}\n    {find.worst_finding.message}"
        return
    yield f"    {run_command(find.case, flags)}"
    if find.finding.source:
        yield from compiler_lines(find)


def compiler_lines(find: Find) -> Iterator[str]:
    operator, source = find.case.operator, find.finding.source
    place = _from_here(operator, source) if source else operator.name
    severity = "error" if find.is_fault else "warning"
    yield words.printable(f"{place}: {severity}: {find.name}: {find.message} [{find.case}]")
    for caller in find.finding.callers:
        yield words.printable(f"{_from_here(operator, caller)}: note: called from here")


def _from_here(operator: Operator, source: str) -> str:
    """A source is told from its operator's folder, and an editor needs it from the working one."""
    path = Path(operator.folder or "", source).absolute()
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def run_command(case: Case, flags: Sequence[str]) -> str:
    declared = [item.name for item in case.operator.inputs][: len(case.inputs)]
    has_dropped_input = case.stated_inputs != case.inputs or declared != list(case.inputs)
    if case.dtypes or case.outputs or case.values or case.initial or case.assumed or has_dropped_input:
        return shlex.join(["tilescope", "run", link(case), *flags])
    options = ["--dtype", case.dtype]
    for attr in case.operator.attrs:
        if (value := case.attrs[attr.name]) != attr.default:
            options += ["--attr", f"{attr.name}={parse.as_text(value)}"]
    options += [word for name, value in case.constants.items() for word in ("--set", f"{name}={value}")]
    options += ["--soc", case.soc] if case.soc else []
    options += ["--cores", str(case.cores), "--ub", str(case.ub_bytes), *flags]
    return shlex.join(["tilescope", "run", case.op, *map(parse.as_text, case.inputs.values()), *options])


def row_lines(row: OperatorHunt, flags: Sequence[str]) -> Iterator[str]:
    """Printed as soon as the operator is done."""
    if row.hunt is None:
        head, *said = str(row.problem).split("\n")
        yield f"{row.op}: not checked: {head}"
        yield from (f"    {line}" for line in said if row.status == "does not build")
        return
    yield f"{row.op}: {row.hunt.summary}"
    yield from tried_lines(row.hunt.tried)
    for find in (*row.hunt.faults, *row.hunt.doubts, *row.hunt.warnings):
        yield from compiler_lines(find)
        yield f"    {run_command(find.case, flags)}"


def table_lines(rows: Sequence[OperatorHunt]) -> Iterator[str]:
    cells = [_HEADINGS, *(line for row in rows for line in _cells(row))]
    widths = [max(len(line[column]) for line in cells) for column in range(len(_HEADINGS) - 1)]
    for line in cells:
        yield words.printable("  ".join(map(str.ljust, line, [*widths, 0])).rstrip())


def _cells(row: OperatorHunt) -> Iterator[tuple[str, ...]]:
    if row.problem:
        yield row.op, row.status, "0", "", row.problem.brief
    if row.hunt is None:
        return
    status = f"{row.status}, partly checked" if row.status == "no fault found" and row.hunt.caveats else row.status
    head = row.op, status, f"{row.hunt.tries:,}"
    if not row.hunt.faults:
        yield *head, "", ""
    told: dict[tuple[str, str], None] = {}  # finds at two lines would read the same here
    for find in row.hunt.faults:
        notes = [
            note for note, holds in (("size limit", find.is_size_limit), ("not minimal", not find.minimal)) if holds
        ]
        case = str(find.case).removeprefix(find.case.operator.label).strip()
        told[find.name, case + (f" ({', '.join(notes)})" if notes else "")] = None
    for number, fault in enumerate(told):
        yield *(("", "", "") if number else head), *fault


def total(rows: Sequence[OperatorHunt], n_operators: int) -> str:
    counts = Counter(row.status for row in rows)
    faulty, quiet = counts["faults"], counts["no fault found"]
    parts = [f"{faulty:,} with faults", f"{quiet:,} with none found"]
    if unchecked := n_operators - faulty - quiet:
        parts.append(f"{unchecked:,} not checked")
    return f"{words.count(n_operators, 'operator')}: {words.listed(parts)}."
