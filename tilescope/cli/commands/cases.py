"""`tilescope cases`: a file's distinct cases, the worst first, and the modes that it never reaches."""

import argparse
from collections import Counter
from collections.abc import Iterator
from typing import Any, get_args

from tilescope.base import limits, words
from tilescope.cli import arguments, console
from tilescope.cli.progress import progress_line
from tilescope.cost import duration
from tilescope.model.diagnostics import ExitStatus
from tilescope.model.registry import find_operator
from tilescope.search.survey.result import Survey
from tilescope.search.survey.rows import Row, Status, distinct
from tilescope.search.survey.surveying import OTHER_CODE, survey

_AS_KEY = str.maketrans(" -µ", "__u")
_IDS_SHOWN = 12  # --csv and --json have them all


def register(commands: arguments.Commands) -> None:
    parser = commands.add("cases", "Survey a file of cases: the worst first, and the modes never reached.", handle)
    parser.add_argument("file", help="a sheet, JSON Lines, a TTK or ATK file, or a profile; - for standard input")
    arguments.add_platform(parser)
    parser.add_argument("--thorough", action="store_true", help="also check the values of large cases, which is slow")
    only: dict[str, Any] = {"action": "append", "default": []}
    parser.add_argument("--status", choices=get_args(Status), help="list only the cases with this status", **only)
    parser.add_argument("--only-op", metavar="OP", help="list only this operator's cases", **only)
    parser.add_argument("--finding", help="list only the cases with this error or warning, such as imbalance", **only)
    parser.add_argument("--csv", action="store_true", help="print the table as CSV")
    arguments.add_json(parser)


def handle(args: argparse.Namespace) -> ExitStatus:
    file = arguments.content_named(args.file)
    most = limits.SIMULATED_ELEMENTS if args.thorough else None
    with progress_line():
        found = survey(file, arguments.platform_of(args), simulate_up_to=most)
    ops = [find_operator(name).name for name in args.only_op]
    shown = found.only(args.status, ops, ["_".join(name.lower().split()) for name in args.finding])
    if args.json:
        for record in _records(shown):
            arguments.print_json(record)
    elif args.csv:
        console.print_csv(shown.table())
    else:
        for line in (*_heading(found, has_platform=bool(arguments.platform_of(args))), *_lines(shown)):
            print(words.printable(line))
    return found.status


def _records(found: Survey) -> Iterator[dict[str, Any]]:
    for row in found.rows:
        line = {name.translate(_AS_KEY): value for name, value in row.to_dict().items()}
        more = {"ids": row.ids, "suggestions": [one.to_dict() for one in row.suggestions or ()]}
        record = {name: value for name, value in row.record_of(row.entries).items() if name != "measured_blocks"}
        yield line | record | more
    for why, skipped in found.skipped:
        yield {"status": "skipped", "case": None, "skipped": why, "rows": len(skipped), "ids": distinct(skipped)}
    for mode, case in found.unreached:
        yield {"status": "unreached", "mode": mode, "launches": 0, "case": case.to_dict()}


def _heading(found: Survey, has_platform: bool) -> Iterator[str]:
    yield found.summary
    if found.measured:
        yield OTHER_CODE
    if found.fit:
        offer = f" Add --soc {found.fit.chips[0].name}, or another of them, to rank its launches on that chip."
        yield str(found.fit) + ("" if has_platform else offer)
    if found.savings:
        yield found.savings


def _lines(found: Survey) -> Iterator[str]:
    if found.rows:
        yield ""
    common = {note for note, count in Counter(note for row in found.rows for note in row.notes).items() if count > 5}
    for row in found.rows:
        yield from _row_lines(row, common)
    if common:
        yield from ("", "Notes on many rows", *(f"  {note}" for note in sorted(common)))
    if asks := {one.asks: one.change for row in reversed(found.rows) for one in row.suggestions or ()}:
        yield from ("", "What the changes take", *(f"  {change}, and the like: {ask}" for ask, change in asks.items()))
    if found.unreached:
        yield from ("", "Modes never reached, each with a case that would")
        yield from (f"  {mode}: {case}" for mode, case in found.unreached)
    if found.skipped:
        yield from ("", "Skipped")
        for why, ids in found.skipped:
            more = f" and {len(ids) - 1:,} more" if len(ids) > 1 else ""
            yield f"  {ids[0]}{more}: {why}"


def _row_lines(row: Row, told_elsewhere: set[str]) -> Iterator[str]:
    line, more = row.to_dict(), len(row.ids) - _IDS_SHOWN
    names = ", ".join(row.ids[:_IDS_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
    repeats = f" (×{row.launches:,})" if row.launches != 1 else ""
    yield f"{row.status:<10}{names}{repeats}" + (f": {line['case']}" if row.case else "")
    used = f"{row.stats.cores_used} of " if row.stats else ""
    facts = [
        row.mode,
        row.case and f"{used}{words.count(row.case.cores, 'core')} on {line['chip']}",
        line["measured blocks"] and f"blocks: {row.block_dim or 'none'} planned, {line['measured blocks']} measured",
        row.estimated_us and f"estimated {duration(row.estimated_us)}",
        row.floor_us and f"floor {duration(row.floor_us)}",
        line["verdict"] if row.status != "error" else None,
        line["findings"],
    ]
    notes = [note for note in row.notes if note not in told_elsewhere]
    tips = [f"Try: {suggestion}" for suggestion in row.suggestions or ()]
    for text in filter(None, ("; ".join(map(str, filter(None, facts))), line["what-if"], *notes, *tips)):
        yield f"{'':<10}{text}"
