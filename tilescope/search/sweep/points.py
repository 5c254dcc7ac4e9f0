"""One case of a sweep, reduced to the few values that are drawn. Its plan is not kept, as schedules are large."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from tilescope.base.errors import OperatorError
from tilescope.base.translation import phrase
from tilescope.checks import Report
from tilescope.engine.evaluation import Depth, Evaluation, evaluate_quietly
from tilescope.formats.links import link
from tilescope.formats.records import case_keys
from tilescope.model.case import Case
from tilescope.model.diagnostics import ExitStatus
from tilescope.model.finding_kinds import VALUE_FAULTS
from tilescope.model.registry import is_compiled
from tilescope.model.status import sample_status
from tilescope.search.measures import figures_of

Detail = Literal["modes", "figures", "faults"]
DETAILS: tuple[Detail, ...] = ("modes", "figures", "faults")  # each includes those before it, and is slower
_DEPTHS: dict[Detail, Depth] = {"modes": "plan", "figures": "figures", "faults": "faults"}


@dataclass(frozen=True)
class Point:
    values: dict[str, Any]  # of the variables
    case: Case
    tiling_key: int | None = None
    mode: str = ""
    rejected: str | None = None
    figures: dict[str, float] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)  # every error's name and message
    doubts: dict[str, str] = field(default_factory=dict)  # likewise
    skipped: str | None = None  # why a plan has no figures
    busiest: tuple[int, int] = (0, 0)  # the most transfers and the most bytes on any core
    unchecked: list[str] = field(default_factory=list)  # faults that were looked for but not ruled out
    estimated: bool = False  # the figures rest on a sample
    status: ExitStatus | None = None  # None if the tiling refuses it, or it is past a limit

    @property
    def state(self) -> str:
        """The mode with its key, or that there is no plan."""
        if self.tiling_key is None:
            return phrase("refused") if self.rejected else phrase("the tiling fails")
        return phrase("{mode} (key {key})", mode=phrase(self.mode), key=self.tiling_key)

    @property
    def is_unchecked(self) -> bool:
        """Whether a fault that was looked for could not be ruled out."""
        return not self.faults and bool(self.skipped or self.open_faults)

    @property
    def open_faults(self) -> list[str]:
        """No point's values are simulated, which the summary says once, so faults of values are left out."""
        return [name for name in self.unchecked if name not in VALUE_FAULTS]

    def to_dict(self) -> dict[str, Any]:
        record = {"values": self.values, **case_keys(self.case), "link": link(self.case)}
        names = ("tiling_key", "mode", "rejected", "skipped", "figures", "faults", "doubts", "unchecked")
        record |= {name: value for name in names if (value := getattr(self, name)) or value == 0}
        return record | ({"estimated": True} if self.estimated else {})


def measure(case: Case, values: dict[str, Any], detail: Detail) -> Point:
    result = evaluate_quietly(case, _DEPTHS[detail])
    made, breakdown = result.plan, result.breakdown
    point = Point(values, case, made.tiling_key, made.mode) if made else Point(values, case)
    point = replace(point, status=_status(case, result))
    if breakdown:
        told = {breakdown.name: breakdown.message}
        return replace(point, doubts=told) if breakdown.assumptions else replace(point, faults=told)
    if made is None:
        return replace(point, rejected=str(result.problem))
    if result.problem or detail == "modes":
        return replace(point, skipped=str(result.problem)) if result.problem else point
    traffic, report = made.stats.traffic, result.report or Report([], {})
    return replace(
        point,
        figures=figures_of(made),
        faults={error.name: error.message for error in report.of("error")},
        doubts={doubt.name: doubt.message for doubt in report.of("doubt")},
        unchecked=sorted(report.unchecked),
        estimated=made.stats.estimated,
        busiest=(int(traffic.transfers.max()), int(traffic.n_bytes.max())),
    )


def _status(case: Case, result: Evaluation) -> ExitStatus | None:
    problem = result.problem
    if isinstance(problem, OperatorError) and is_compiled(case.op):
        return sample_status(problem)
    if breakdown := result.breakdown:
        return Report([breakdown], {}).status
    if problem:
        return sample_status(problem) if result.plan else None
    return sample_status(result.report) if result.report else ExitStatus.PASSED
