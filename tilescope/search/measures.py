"""The figures by which plans are set against each other."""

from collections.abc import Callable
from typing import NamedTuple

from tilescope.base import words
from tilescope.base.translation import phrase
from tilescope.cost import duration, estimate
from tilescope.host.planning import Plan

TIME = "estimated_microseconds"
_OF_ALL_CORES = ("cores_used", "balance", "transfers")


class Measure(NamedTuple):
    label: str
    show: Callable[[float], str]
    is_cost: bool = False  # less is better, and it grows with the tensors

    def factor(self, before: float, after: float, growth: float = 1) -> float:
        """How many times worse `after` is. A cost may rise by `growth` and be no worse."""
        worse, better = (after, before * growth) if self.is_cost else (before, after)
        return worse / better if worse and better else 1


MEASURES = {
    "cores_used": Measure(phrase("cores used"), str),
    "balance": Measure(phrase("balance"), words.percent),
    "ub_fill": Measure(phrase("UB filled"), words.percent),
    "l0c_fill": Measure(phrase("L0C filled"), words.percent),
    "median_transfer_bytes": Measure(phrase("median transfer"), words.size),
    "transfers": Measure(phrase("transfers"), "{:,}".format, is_cost=True),
    TIME: Measure(phrase("estimated time"), duration, is_cost=True),
}


def measured(multiplies: bool) -> list[str]:
    """A matmul's tiles fill L0C, where those of other kernels fill UB."""
    return [name for name in MEASURES if name != ("ub_fill" if multiplies else "l0c_fill")]


def figures_of(plan: Plan) -> dict[str, float]:
    unknown = _OF_ALL_CORES if plan.schedule.was_run_in_part else ()
    names = [name for name in measured(plan.schedule.multiplies) if name not in unknown]
    return {name: estimate(plan).microseconds if name == TIME else getattr(plan.stats, name) for name in names}
