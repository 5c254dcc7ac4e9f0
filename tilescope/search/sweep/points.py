"""One case of a sweep, reduced to the few values that are drawn. Its plan is not kept, as schedules are large."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from tilescope.base.errors import OperatorError, Rejected, TooLarge
from tilescope.formats.links import link
from tilescope.host.planning import plan
from tilescope.model.case import Case
from tilescope.search.examining import CRASH, quiet_check
from tilescope.search.measures import figures_of

Detail = Literal["modes", "figures", "faults"]
DETAILS: tuple[Detail, ...] = ("modes", "figures", "faults")  # each includes those before it, and is slower


@dataclass(frozen=True)
class Point:
    values: dict[str, Any]  # of the variables
    case: Case
    tiling_key: int | None = None
    mode: str = ""
    rejected: str | None = None
    figures: dict[str, float] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)  # every error's name and message
    skipped: str | None = None  # why a plan has no figures
    busiest: tuple[int, int] = (0, 0)  # the most transfers and the most bytes on any core

    @property
    def state(self) -> str:
        """The mode with its key, or that there is no plan."""
        if self.tiling_key is None:
            return "refused" if self.rejected else "the tiling fails"
        return f"{self.mode} (key {self.tiling_key})"

    def to_dict(self) -> dict[str, Any]:
        record = {"values": self.values, "case": self.case.to_dict(), "link": link(self.case)}
        names = ("tiling_key", "mode", "rejected", "skipped", "figures", "faults")
        return record | {name: value for name in names if (value := getattr(self, name)) or value == 0}


def measure(case: Case, values: dict[str, Any], detail: Detail) -> Point:
    try:
        made = plan(case)
    except OperatorError as error:
        return Point(values, case, faults={CRASH: str(error)})
    except Rejected as error:
        return Point(values, case, rejected=str(error))
    point = Point(values, case, made.tiling_key, made.mode)
    if detail == "modes":
        return point
    try:
        figures, cores = figures_of(made), made.stats.cores
        errors = quiet_check(made, 0).of("error") if detail == "faults" else []
    except TooLarge as limit:
        return replace(point, skipped=str(limit))
    except Rejected as error:
        return replace(point, faults={CRASH: str(error)})
    busiest = int(cores[:, ::2].sum(axis=1).max()), int(cores[:, 1::2].sum(axis=1).max())
    return replace(point, figures=figures, faults={error.name: error.message for error in errors}, busiest=busiest)
