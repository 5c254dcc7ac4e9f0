"""`tilescope exec`: builds a program, runs it, and checks every launch."""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import get_args

from tilescope.base import words
from tilescope.base.errors import BadInput
from tilescope.cli.arguments import Commands, add_constants, add_matmul_plan, matmul_plan_of
from tilescope.cli.progress import progress_line
from tilescope.host.edits import split_assignments
from tilescope.model.diagnostics import ExitStatus, Finding, Report
from tilescope.model.unwritten import Junk


def register(commands: Commands) -> None:
    about = "Build a program that launches kernels, run it here, and check every launch. Its own arguments follow --."
    parser = commands.add("exec", about, execute)
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help="its .asc and .cpp files, or their folder")
    parser.add_argument("--soc", help="a chip preset; by default that of its CMakeLists.txt, or else 910B2")
    about = "what fresh device memory holds; by default poison, which is NaN in every float type"
    parser.add_argument("--fill", choices=get_args(Junk), default="poison", help=about)
    add_constants(parser)
    add_matmul_plan(parser)


def execute(args: argparse.Namespace) -> ExitStatus:
    if sys.platform == "win32":
        raise BadInput("Programs need Linux. On Windows, run Tilescope in WSL.")
    from tilescope.engine.executing import Execution

    execution = Execution(args.sources, args.soc, args.define, args.include, split_assignments(args.set))
    execution.matmul_plan = matmul_plan_of(args)
    for note in execution.program.notes:
        _tell(f"tilescope: {note}")
    with progress_line():
        execution.build()
    for finding in execution.findings(args.passed_on, args.fill, lambda text: print(text, end="", flush=True)):
        _tell(_in_a_compilers_form(finding, execution.program.folder))
    for assumed in execution.assumptions:
        _tell(f"tilescope: assumed: {assumed}. CANN's own figure may differ.")
    report = execution.report
    for reason in dict.fromkeys(report.unchecked.values()):
        _tell(f"tilescope: not checked: {reason}")
    launches = f"{execution.launches:,} launch{'' if execution.launches == 1 else 'es'}"
    _tell(f"tilescope: {launches} on {execution.program.chip.name}: {_summary(report)}.")
    return report.status


def _tell(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _in_a_compilers_form(finding: Finding, folder: Path) -> str:
    """Paths are from the current folder, so that an editor can follow them."""

    def here(source: str) -> str:
        path = folder / source
        return os.path.relpath(path) if path.is_relative_to(Path.cwd().parent) else str(path)

    place = here(finding.source) if finding.source else "tilescope"
    lines = [f"{place}: {finding.severity}: {finding.name}: {finding.message}"]
    if where := replace(finding, source=None).where:
        lines.append(f"    first at {where}")
    lines += [f"    called from {here(caller)}" for caller in finding.callers]
    return "\n".join([*lines, f"    {finding.advice}"] if finding.advice else lines)


def _summary(report: Report) -> str:
    counts = [words.count(len(found), kind) for kind in ("error", "doubt", "warning") if (found := report.of(kind))]
    is_clean = not any(finding.accuses for finding in report.findings)
    return words.listed([*(["not fully checked" if report.unchecked else "no faults"] if is_clean else []), *counts])
