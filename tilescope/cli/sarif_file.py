"""--sarif FILE."""

import argparse
from collections.abc import Iterable, Sequence

from tilescope.cli import output_files
from tilescope.formats.sarif import Result, to_sarif
from tilescope.model.diagnostics import ExitStatus


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sarif", metavar="FILE", help="also write the findings there, for CI")


class SarifFile:
    """Made before the work, so that a refusal is quick. Without the option it writes nothing."""

    def __init__(self, args: argparse.Namespace) -> None:
        name = getattr(args, "sarif", None)
        self._path = name and output_files.replaceable(name, "Choose another name.")
        self._results: list[Result] = []
        self._unchecked: list[str] = []
        self.write(ExitStatus.UNCHECKED)  # so that a run which fails leaves no earlier run's results

    def add(self, results: Sequence[Result], unchecked: Iterable[str]) -> None:
        if self._path:
            self._results += results
            self._unchecked += unchecked

    def write(self, status: ExitStatus) -> ExitStatus:
        if self._path:
            self._path.write_text(to_sarif(self._results, status, dict.fromkeys(self._unchecked)), encoding="utf-8")
        return status
