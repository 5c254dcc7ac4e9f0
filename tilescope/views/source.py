"""A kernel's files, with what each line does beside it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tilescope.base import words
from tilescope.base.translation import tr
from tilescope.cost import estimate
from tilescope.formats.text import content_of, text_of
from tilescope.host.planning import Plan
from tilescope.model.diagnostics import Finding
from tilescope.schedule.events import Kind, Site, totals
from tilescope.schedule.protocol import Schedule

_CALLS: dict[Kind, Callable[[int], str]] = {
    Kind.LOAD: lambda calls: words.count(calls, "load"),
    Kind.STORE: lambda calls: words.count(calls, "store"),
    Kind.SCALAR_LOAD: lambda calls: words.count(calls, "scalar read"),
    Kind.SCALAR_STORE: lambda calls: words.count(calls, "scalar write"),
    Kind.VECTOR: lambda calls: words.count(calls, "vector op"),
    Kind.BARRIER: lambda calls: words.count(calls, "barrier"),
    Kind.MOVE: lambda calls: words.count(calls, "move"),
    Kind.MMAD: lambda calls: words.count(calls, "matrix product"),
}
_TOLD_SHARE = 0.005


class LineWork(NamedTuple):
    """Of one kind, on all cores together."""

    kind: Kind
    calls: int
    n_bytes: int

    def __str__(self) -> str:
        calls = _CALLS[self.kind](self.calls)
        return tr(words.joined([calls, words.size(self.n_bytes)]) if self.n_bytes else calls)


@dataclass
class Remarks:
    """What there is to say of one line."""

    work: dict[Kind, LineWork] = field(default_factory=dict)
    reserves: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    leads_to: list[Finding] = field(default_factory=list)  # those in what it calls
    sites: set[int] = field(default_factory=set)  # of its events, and those of what it calls
    in_tile: bool = False
    share: float = 0  # of the critical path

    @property
    def told(self) -> list[str]:
        share = [tr("{share} of the critical path", share=words.percent(self.share))] * (self.share >= _TOLD_SHARE)
        return [*map(str, self.work.values()), *share, *self.reserves]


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
        if schedule.graph and (path := estimate(plan).path):
            for site, share in path.by_site.items():
                self._at_site(self._sites[site]).share += share
        for finding in findings:
            self._at_source(finding.source).findings.append(finding)
            for caller in finding.callers if finding.accuses else []:
                self._at_source(caller).leads_to.append(finding)
        for site in [] if tile is None else np.unique(schedule.events(np.array([tile])).site).tolist():
            for remarks in self._reaching(self._sites[site]):
                remarks.in_tile = True

    def _at(self, file: str, line: int) -> Remarks:
        if not file:
            return Remarks()
        if file not in self.files:
            short = "/".join(Path(file).parts[-2:]) if Path(file).is_absolute() else file
            self.files[file] = SourceFile(short, self._folder / file)
        return self.files[file].lines.setdefault(line, Remarks())

    def _at_site(self, site: Site) -> Remarks:
        return self._at(site.file, site.line)

    def _reaching(self, site: Site) -> list[Remarks]:
        """Its own line, and those of the calls that lead to it."""
        return [self._at_site(site), *map(self._at_source, site.callers)]

    def _at_source(self, source: str | None) -> Remarks:
        file, _, line = (source or "").rpartition(":")
        return self._at(file, int(line)) if line.isdecimal() else Remarks()

    def _add_work(self, schedule: Schedule) -> None:
        events, kinds = schedule.summary, len(Kind)
        keys, calls = events.site * kinds + events.kind, events.times * np.maximum(events.calls, 1)
        counts = totals(keys, calls, len(self._sites) * kinds)
        n_bytes = totals(
            keys, calls * np.maximum(events.bursts, 1) * events.burst_bytes * ~events.of(Kind.MMAD), len(counts)
        )
        for key in np.flatnonzero(counts).tolist():
            site, kind = self._sites[key // kinds], Kind(key % kinds)
            for remarks in self._reaching(site):
                remarks.sites.add(key // kinds)
            work = self._at_site(site).work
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
            self._at_source(source).reserves.append(
                tr(
                    "{name}: {size} of {memory}",
                    name=name,
                    size=halves + words.size(buffer.n_bytes),
                    memory=buffer.memory.label,
                )
            )

    @property
    def main_file(self) -> SourceFile | None:
        """The file with an error, or else with the most work."""

        def weight(file: SourceFile) -> tuple[bool, int]:
            remarks = file.lines.values()
            has_error = any(finding.accuses for line in remarks for finding in line.findings)
            return has_error, sum(bool(line.work) for line in remarks)

        return max(self.files.values(), key=weight, default=None)
