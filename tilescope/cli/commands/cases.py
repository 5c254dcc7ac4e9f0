"""`tilescope cases`: a file's distinct cases, the worst first, and the modes that it never reaches."""

import argparse
from collections.abc import Iterator
from typing import Any

from tilescope.base import limits, words
from tilescope.cli import arguments, console
from tilescope.cli.progress import progress_line
from tilescope.cost import duration
from tilescope.search.surveying import OTHER_CODE, Row, Survey, case_record, distinct, survey


def register(commands: arguments.Commands) -> None:
    parser = commands.add("cases", "Survey a file of cases: the worst first, and the modes never reached.", handle)
    parser.add_argument("file", help="JSON Lines, a CSV, a TTK or ATK file, or a profile; - for standard input")
    arguments.add_platform(parser)
    parser.add_argument("--thorough", action="store_true", help="also check the values of large cases, which is slow")
    parser.add_argument("--csv", action="store_true", help="print the table as CSV")
    arguments.add_json(parser)


def handle(args: argparse.Namespace) -> int:
    file = arguments.content_named(args.file)
    most = limits.SIMULATED_ELEMENTS if args.thorough else limits.SURVEYED_ELEMENTS
    with progress_line():
        found = survey(file, arguments.platform_of(args), simulate_up_to=most)
    if args.json:
        for record in _records(found):
            arguments.print_json(record)
    elif args.csv:
        console.print_csv(found.table())
    else:
        for line in _lines(found):
            print(words.printable(line))
    return arguments.FAILED if found.failed else arguments.OK


def _records(found: Survey) -> Iterator[dict[str, Any]]:
    for row in found.rows:
        line = {name.replace(" ", "_").replace("µ", "u"): value for name, value in row.to_dict().items()}
        first, ids = row.entries[0].id, distinct(entry.id for entry in row.entries)
        yield line | (case_record(first, row.case, row.edit) if row.case else {"id": first}) | {"ids": ids}
    for why, skipped in found.skipped:
        yield {"status": "skipped", "case": None, "skipped": why, "rows": len(skipped), "ids": distinct(skipped)}
    for mode, case in found.unreached:
        yield {"status": "unreached", "mode": mode, "case": case.to_dict()}


def _lines(found: Survey) -> Iterator[str]:
    yield found.summary
    yield from [OTHER_CODE] * found.measured
    yield from [""] * bool(found.rows)
    for row in found.rows:
        yield from _row_lines(row)
    if found.unreached:
        yield from ("", "Modes never reached, each with a case that would")
        yield from (f"  {mode}: {case}" for mode, case in found.unreached)
    if found.skipped:
        yield from ("", "Skipped")
        for why, ids in found.skipped:
            yield f"  {ids[0]}{f' and {len(ids) - 1:,} more' * (len(ids) > 1)}: {why}"


def _row_lines(row: Row) -> Iterator[str]:
    line = row.to_dict()
    repeats = f" (×{line['rows']:,})" * (line["rows"] > 1)
    yield f"{row.status:<10}{line['id']}{repeats}" + (f": {line['case']}" if row.case else "")
    facts = [
        row.mode,
        f"{line['cores used']} of {line['cores']} cores" if row.stats else None,
        line["measured blocks"] and f"blocks: {row.block_dim} planned, {line['measured blocks']} measured",
        f"estimated {duration(row.estimated_us)}" if row.estimated_us else None,
        line["verdict"] if row.status != "error" else None,
        line["findings"],
    ]
    yield from (f"{'':<10}{text}" for text in ("; ".join(filter(None, facts)), *row.notes))
