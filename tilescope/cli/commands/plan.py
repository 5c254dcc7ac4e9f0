"""`tilescope plan` and `tilescope run`, on one case or on a file of them."""

import argparse
from collections.abc import Iterable
from functools import partial

from tilescope.base.errors import BadInput, OperatorError
from tilescope.cli import arguments, printing, sarif_file, tensor_files
from tilescope.cli.progress import progress_line
from tilescope.formats.records import Attempt, Entry, attempt
from tilescope.formats.sarif import Result
from tilescope.model.diagnostics import ExitStatus
from tilescope.model.status import exit_status
from tilescope.search.advice.suggesting import advise

_ADVICE_SECONDS = 0.5  # `suggest` takes longer, as there it is what was asked for


def register(commands: arguments.Commands) -> None:
    for name, about in (("plan", "Show CANN's plan for a case."), ("run", "Simulate a case's kernel and check it.")):
        parser = commands.add(name, about, partial(handle, run_kernel=name == "run"))
        arguments.add_case(parser)
        parser.add_argument("--cases", metavar="FILE", help="a file of cases, or - for standard input")
        arguments.add_json(parser)
        if name == "run":
            parser.add_argument("--transfers", action="store_true", help="list every transfer")
            tensor_files.add_options(parser)
            sarif_file.add_option(parser)


def handle(args: argparse.Namespace, run_kernel: bool) -> ExitStatus:
    statuses, sarif = set(), sarif_file.SarifFile(args)
    for entry in _entries(args):
        with progress_line():
            outcome = attempt(entry, run_kernel=run_kernel, with_transfers=run_kernel and args.transfers)
        if isinstance(outcome.error, BadInput | OperatorError) and not args.cases:
            raise outcome.error
        if args.json:
            arguments.print_json(outcome.record)
        else:
            print(printing.one_line(outcome) if args.cases else printing.in_full(outcome))
        statuses.add(outcome.status)
        sarif.add(*_for_sarif(outcome))
        if outcome.run and not (outcome.status is ExitStatus.FAILED or args.json or args.cases):
            with progress_line():
                advice = advise(outcome.run.plan, seconds=_ADVICE_SECONDS)
            print("\n".join(printing.advice_lines(advice)))
    return sarif.write(exit_status(statuses))


def _for_sarif(outcome: Attempt) -> tuple[list[Result], list[str]]:
    if not (run := outcome.run):
        return [], [outcome.record[key] for key in ("rejected", "skipped") if key in outcome.record]
    results = [Result(run.plan.case, finding) for finding in run.findings if finding.severity != "note"]
    return results, [f"{name}: {why}" for name, why in run.unchecked.items()]


def _entries(args: argparse.Namespace) -> Iterable[Entry]:
    if args.cases is None:
        case, edit = arguments.case_of(args, tensor_files.shaped_inputs(args))
        return [tensor_files.with_files(Entry(case=case, edit=edit), args)]
    from tilescope.formats.case_files import read_entries

    if any((args.op, args.dtype, args.attr, args.edit, args.shape, args.tensor_dtype, args.values, args.initial)):
        raise BadInput("With --cases, the file gives each operator, dtype, attribute and edit. Leave those out.")
    if tensor_files.are_named(args):
        raise BadInput("--data and --expect are for one case. With --cases, a record holds its own data.")
    with progress_line():
        return read_entries(arguments.content_named(args.cases), arguments.platform_of(args))
