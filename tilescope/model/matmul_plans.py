"""A matmul's plan is the answer of GetTiling. CANN's own planner is not here, so it is assumed or given."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tilescope.base import words
from tilescope.base.errors import BadInput

_NEEDED = ("M", "N", "Ka", "singleCoreM", "singleCoreN", "singleCoreK", "baseM", "baseN", "baseK")
# Of a TCubeTiling, in order. The rest are for batches and the 950's scales.
FIELDS = (
    *("usedCoreNum", "M", "N", "Ka", "Kb", "singleCoreM", "singleCoreN", "singleCoreK", "baseM", "baseN", "baseK"),
    *("depthA1", "depthB1", "stepM", "stepN", "isBias", "transLength", "iterateOrder", "shareMode", "shareL1Size"),
    *("shareL0CSize", "shareUbSize", "batchM", "batchN", "singleBatchM", "singleBatchN", "stepKa", "stepKb"),
    *("depthAL1CacheUB", "depthBL1CacheUB", "dbL0A", "dbL0B", "dbL0C"),
)
_LOGGED_AS = {"coreNum": "usedCoreNum", "usedL1Size": "shareL1Size", "usedL0CSize": "shareL0CSize"}
_SPELLINGS = {name.lower(): field for name, field in ({field: field for field in FIELDS} | _LOGGED_AS).items()}
_ASSIGNMENT = re.compile(r"""\b([A-Za-z]\w*)["']?\s*[=:]\s*(\d{1,10})\b""")
_MOST_PLANS = 16


class AssumedPlan(NamedTuple):
    """One of the plans that the host's setters allow."""

    number: int  # from 1, by which a case can name it
    fields: Mapping[str, int]
    source: str  # the line of GetTiling

    @property
    def uses_several_cores(self) -> bool:
        share, whole = ("singleCoreM", "singleCoreN", "singleCoreK"), ("M", "N", "Ka")
        return any(self.fields[part] < self.fields[size] for part, size in zip(share, whole, strict=True))

    def __str__(self) -> str:
        order = "M first, in bands {stepN} wide" if self.fields["stepN"] > 1 else "M first"
        if self.fields["iterateOrder"]:
            order = "N first, in bands {stepM} high" if self.fields["stepM"] > 1 else "N first"
        told = "shares of {singleCoreM} x {singleCoreN}, base blocks of {baseM} x {baseN} x {baseK}, " + order
        return told.format(**self.fields)


def assumed_plans(calls: Sequence[tuple[str, Sequence[Sequence[int]]]]) -> tuple[AssumedPlan, ...]:
    """`calls` has the line of each GetTiling, and its plans. The one with the most stands for all."""
    source, plans = max(reversed(calls), key=lambda call: len(call[1]), default=("", ()))
    return tuple(AssumedPlan(n, dict(zip(FIELDS, plan, strict=False)), source) for n, plan in enumerate(plans, 1))


def read_matmul_plan(given: object) -> str:
    """As a case holds it: the number of an assumed plan, or the fields of each plan in a device's log."""
    written = str(given).strip()
    if re.fullmatch(r"[1-9]\d?", written):
        return written
    return ";".join(",".join(f"{name}:{value}" for name, value in plan.items()) for plan in _plans_in(written))


def for_host(choice: str) -> list[int]:
    """The index of the assumed plan, how many plans are given, and their fields, with -1 for those left out."""
    if not choice or choice.isdigit():
        return [int(choice or 1) - 1, 0]
    plans = _plans_in(choice)
    return [0, len(plans), *(plan.get(name, -1) for plan in plans for name in FIELDS)]


def check_was_taken(choice: str, calls: Sequence[tuple[str, Sequence[Sequence[int]]]]) -> None:
    """A call that took a given plan has no plans of its own."""
    if choice and not calls:
        raise BadInput("A matmul plan is given, but the host never gets one from GetTiling.", "matmul_plan")
    plans = assumed_plans(calls)
    if choice.isdigit() and int(choice) > len(plans):
        raise BadInput(f"There is no matmul plan {choice}: this case has {len(plans)}.", "matmul_plan")
    if choice and not choice.isdigit() and all(own for _, own in calls):
        ours, theirs = ("M={M}, N={N}, Ka={Ka}".format(**one) for one in (plans[0].fields, _plans_in(choice)[0]))
        raise BadInput(f"The matmul plan is for {theirs}, but {plans[0].source} asks for {ours}.", "matmul_plan")


def _plans_in(text: str) -> list[dict[str, int]]:
    """A field that comes again begins the next plan."""
    plans: list[dict[str, int]] = [{}]
    for name, value in _ASSIGNMENT.findall(text):
        if field := _SPELLINGS.get(name.lower()):
            plans += [{}] if field in plans[-1] else []
            plans[-1][field] = min(int(value), 2**31 - 1)
    whole = {tuple(plan.items()): plan for plan in plans if all(plan.get(name) for name in _NEEDED)}
    if not whole:
        missing = words.listed(name for name in _NEEDED if not plans[0].get(name))
        raise BadInput(f"The matmul plan lacks {missing}. Give lines such as baseM = 128.", "matmul_plan")
    if len(whole) > _MOST_PLANS:
        raise BadInput(f"There are {len(whole):,} matmul plans, and {_MOST_PLANS} are taken at most.", "matmul_plan")
    return list(whole.values())
