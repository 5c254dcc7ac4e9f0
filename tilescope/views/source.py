"""A kernel's files, with what each line does beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tilescope.base import words
from tilescope.formats.text import content_of, text_of
from tilescope.host.planning import Plan
from tilescope.model.diagnostics import Finding
from tilescope.schedule.events import Kind, Site, totals
from tilescope.schedule.protocol import Schedule

_NOUNS = {
    Kind.LOAD: "load",
    Kind.STORE: "store",
    Kind.SCALAR_LOAD: "scalar read",
    Kind.SCALAR_STORE: "scalar write",
    Kind.VECTOR: "vector op",
    Kind.BARRIER: "barrier",
}


class LineWork(NamedTuple):
    """Of one kind, on all cores together."""

    kind: Kind
    calls: int
    n_bytes: int

    def __str__(self) -> str:
        calls = f"{words.large(self.calls)} {_NOUNS[self.kind]}{'' if self.calls == 1 else 's'}"
        return f"{calls}, {words.size(self.n_bytes)}" if self.n_bytes else calls


@dataclass
class Remarks:
    """What there is to say of one line."""

    work: dict[Kind, LineWork] = field(default_factory=dict)
    reserves: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    in_tile: bool = False

    @property
    def told(self) -> list[str]:
        return [*map(str, self.work.values()), *self.reserves]


@dataclass
class SourceFile:
    name: str
    path: Path
    lines: dict[int, Remarks] = field(default_factory=dict)

    @property
    def text(self) -> str:
        """Raises OSError if the file has gone."""
        return text_of(content_of(self.path))


class Source:
    """The files in which a plan's events and findings lie, the one where the kernel begins first."""

    def __init__(self, plan: Plan, findings: Sequence[Finding] = (), tile: int | None = None) -> None:
        self.files: dict[str, SourceFile] = {}
        self._folder, schedule = plan.case.operator.folder or Path(), plan.schedule
        self._sites = schedule.model_sites or schedule.sites
        self._at_source(schedule.source)
        self._add_work(schedule)
        self._add_buffers(schedule)
        for finding in findings:
            self._at_source(finding.source).findings.append(finding)
        for site in [] if tile is None else np.unique(schedule.events(np.array([tile])).site).tolist():
            self._at_site(self._sites[site]).in_tile = True

    def _at(self, file: str, line: int) -> Remarks:
        if not file:
            return Remarks()
        if file not in self.files:
            short = "/".join(Path(file).parts[-2:]) if Path(file).is_absolute() else file
            self.files[file] = SourceFile(short, self._folder / file)
        return self.files[file].lines.setdefault(line, Remarks())

    def _at_site(self, site: Site) -> Remarks:
        return self._at(site.file, site.line)

    def _at_source(self, source: str | None) -> Remarks:
        file, _, line = (source or "").rpartition(":")
        return self._at(file, int(line)) if line.isdecimal() else Remarks()

    def _add_work(self, schedule: Schedule) -> None:
        events, kinds = schedule.summary, len(Kind)
        keys, calls = events.site * kinds + events.kind, events.times * np.maximum(events.calls, 1)
        counts = totals(keys, calls, len(self._sites) * kinds)
        n_bytes = totals(keys, calls * np.maximum(events.bursts, 1) * events.burst_bytes, len(counts))
        for key in np.flatnonzero(counts).tolist():
            work, kind = self._at_site(self._sites[key // kinds]).work, Kind(key % kinds)
            _, calls_so_far, bytes_so_far = work.get(kind, (kind, 0, 0))
            work[kind] = LineWork(kind, calls_so_far + int(counts[key]), bytes_so_far + int(n_bytes[key]))

    def _add_buffers(self, schedule: Schedule) -> None:
        """Cores may reserve different sizes at one line, so the largest of each name stands for them."""
        largest = {
            (buffer.source, buffer.name.partition(" (")[0]): buffer
            for buffer in sorted(schedule.buffers, key=lambda buffer: buffer.n_bytes)
        }
        for (source, name), buffer in sorted(largest.items(), key=lambda item: item[0][1]):
            halves = f"{buffer.depth} × " if buffer.depth > 1 else ""
            self._at_source(source).reserves.append(f"{name}: {halves}{words.size(buffer.n_bytes)} of UB")

    @property
    def most_telling(self) -> SourceFile | None:
        """The file with an error, or else with the most work."""

        def weight(file: SourceFile) -> tuple[bool, int]:
            remarks = file.lines.values()
            has_error = any(finding.severity == "error" for line in remarks for finding in line.findings)
            return has_error, sum(bool(line.work) for line in remarks)

        return max(self.files.values(), key=weight, default=None)
