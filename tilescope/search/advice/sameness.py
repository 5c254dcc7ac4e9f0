"""Whether a change does the same work. No operator says so, so it is tried on values."""

import copy
from collections import UserDict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from tilescope.base import progress, words
from tilescope.base.arithmetic import Array, Shape, ceil_div
from tilescope.base.dtypes import is_float
from tilescope.base.errors import Rejected
from tilescope.base.lazy import lazy
from tilescope.base.translation import phrase
from tilescope.engine.evaluation import evaluate, evaluate_quietly
from tilescope.host.planning import Plan
from tilescope.model.case import Case
from tilescope.model.diagnostics import Report
from tilescope.search.advice.changes import Change
from tilescope.search.advice.reshaping import main_shape
from tilescope.values.inputs import Inputs, free_inputs
from tilescope.verify.definition import expected_outputs
from tilescope.verify.tolerance import BETWEEN_IMPLEMENTATIONS, differences, median_size, tolerance_of

_MOST_ELEMENTS, _COMPARED_ELEMENTS = 2**20, 2**22
_KEPT_SIZES = 4  # an axis this short may mean something, as 2 does for complex numbers


def does_same_work(change: Change, case: Case) -> bool:
    """False also where it cannot be told.

    A miniature shows most: padding 5 to 16 plainly changes a mean, where 4,095 to 4,096 would hardly do so.
    """
    if change.reshaping is None and change.attribute is None:
        return True
    for sample in _samples(case, change):
        try:
            return _agree(change, sample)
        except Rejected:
            continue
    return False


def _samples(case: Case, change: Change) -> Iterator[Case]:
    # With no definition, nothing says that an attribute which is idle in a miniature is idle in the case.
    if not case.values and (change.reshaping or case.operator.definition):
        yield from filter(_is_small, _miniature(case))
    yield from filter(_is_small, [case])


def _is_small(case: Case) -> bool:
    try:
        return max(case.sizes.values()) <= _MOST_ELEMENTS
    except Rejected:
        return False


def _miniature(case: Case) -> Iterator[Case]:
    """Sizes that are equal stay so, and the others stay different. None is a whole number of blocks."""
    sizes = sorted({size for shape in (case.inputs | case.outputs | _shaped(case)).values() for size in shape or ()})
    yield _resized(case, {size: 5 + 2 * rank for rank, size in enumerate(s for s in sizes if s > _KEPT_SIZES)})


def _shaped(case: Case) -> dict[str, Shape]:
    return {attr.name: case.attrs[attr.name] for attr in case.operator.attrs if attr.kind == "shape"}


def _resized(case: Case, sizes: Mapping[int, int]) -> Case:
    def changed(shapes: Mapping[str, Shape]) -> dict[str, Shape]:
        return {name: tuple(sizes.get(size, size) for size in shape) for name, shape in shapes.items() if shape}

    inputs, attrs = case.stated_inputs | changed(case.inputs), case.attrs | changed(_shaped(case))
    return case.replace(inputs=inputs, attrs=attrs, outputs=case.outputs | changed(case.outputs))


class _Witness(NamedTuple):
    case: Case
    findings: set[str]
    inputs: Mapping[str, Array]
    outputs: Mapping[str, Array]


class Witnesses:
    """A case and those of its odd neighbours on which the kernel has no error, with what it gives on each."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self.fault = ""  # the case's own verdict, once a change has been turned down and the case has an error too

    @lazy
    def _all(self) -> list[_Witness]:
        found = []
        for case in (self._case, *_neighbours(self._case)):
            if max(case.sizes.values()) <= _COMPARED_ELEMENTS and (checked := _checked(case)):
                inputs = Inputs(case).whole()
                found.append(_Witness(case, _names(checked[1]), inputs, checked[0].kernel.run(inputs)))
        return found

    @lazy
    def _fault(self) -> str:
        report = evaluate_quietly(self._case, "faults", _COMPARED_ELEMENTS).report
        return report.verdict if report and report.of("error") else ""

    def verdict_on(self, plan: Plan) -> str:
        """Of the case with other constants. Empty if it has a new finding or other values on any of these."""
        own = _checked(plan)
        if not (own and self._all):
            self.fault = self._fault
            return ""
        for one in self._all:
            checked = own if one.case is self._case else _checked(one.case.replace(constants=plan.case.constants))
            if not checked or _names(checked[1]) - one.findings:
                return ""
            outputs = checked[0].kernel.run(one.inputs)
            if not all(_alike(one.case, name, before, outputs[name]) for name, before in one.outputs.items()):
                return ""
        cases = words.count(len(self._all), "shape")
        return words.clauses(own[1].verdict, phrase("the same values as now, on {cases}", cases=cases))


def _checked(case: Case | Plan) -> tuple[Plan, Report] | None:
    with progress.listening(lambda task, done: None):
        result = evaluate(case, depth="faults", budget=_COMPARED_ELEMENTS)
    is_sound = result.report and not any(finding.accuses for finding in result.report.findings)
    return (result.plan, result.report) if is_sound and result.plan and result.report else None


def _names(report: Report) -> set[str]:
    return {finding.name for finding in report.findings if finding.severity != "note"}


def _neighbours(case: Case) -> Iterator[Case]:
    """One longer in its first axis or its last, and one that is small. A large case's are scaled down first."""
    sizes = [size for size in main_shape(case) if size > 1]
    if case.operator.is_program or case.values or not sizes:
        return
    scaled = {max(sizes): ceil_div(max(sizes), ceil_div(max(case.sizes.values()), _MOST_ELEMENTS // 4))}
    longer = [scaled | {size: scaled.get(size, size) + 1} for size in dict.fromkeys((sizes[0], sizes[-1]))]
    for changes in (*longer, *[scaled] * (max(case.sizes.values()) > _COMPARED_ELEMENTS)):
        with suppress(Rejected):
            yield from filter(_is_small, [_resized(case, changes)])
    with suppress(Rejected):
        yield from filter(_is_small, _miniature(case))


def _agree(change: Change, case: Case) -> bool:
    changed, main, reshaping = change.apply(case), main_shape(case), change.reshaping
    if max(changed.sizes.values()) > 32 * _MOST_ELEMENTS:
        return False
    for inputs in _trials(case):
        if change.attribute and case.operator.definition and change.attribute in _attributes_read(case, inputs):
            return False
        moved = {name: reshaping.values(values, main) for name, values in inputs.items()} if reshaping else inputs
        before, after = _outputs(case, inputs), _outputs(changed, moved)
        for name in before:
            pair = reshaping.comparable(before[name], after[name], main) if reshaping else (before[name], after[name])
            if not _alike(case, name, *pair):
                return False
    return True


def _trials(case: Case) -> Iterator[dict[str, Array]]:
    """Values of both signs, then of each alone: a zero in the padding wins a maximum only over negative ones."""
    mixed = Inputs(case).whole()
    yield mixed
    signed = [name for name in free_inputs(case) if mixed[name].dtype.kind not in "ub"]
    yield mixed | {name: np.asarray(np.abs(mixed[name])) for name in signed}
    yield mixed | {name: np.asarray(-np.abs(mixed[name])) for name in signed}


def _outputs(case: Case, inputs: Mapping[str, Array]) -> dict[str, Array]:
    """By the definition or, with none, by a kernel that has no error here."""
    if case.operator.definition:
        return expected_outputs(case, inputs)
    result = evaluate_quietly(case, "findings")
    if result.plan is None or result.report is None or result.report.of("error"):
        raise Rejected("The kernel cannot be trusted on this case.")
    return result.plan.kernel.run(inputs)


class _Watched(UserDict[str, Any]):
    def __init__(self, values: Mapping[str, Any]) -> None:
        super().__init__(values)
        self.read: set[str] = set()

    def __getitem__(self, name: str) -> Any:
        self.read.add(name)
        return super().__getitem__(name)


def _attributes_read(case: Case, inputs: Mapping[str, Array]) -> set[str]:
    """One that the definition reads may matter, even if two of its values happen to give the same here."""
    watched, attrs = copy.copy(case), _Watched(case.attrs)
    vars(watched)["attrs"] = attrs
    expected_outputs(watched, inputs)
    return attrs.read


def _alike(case: Case, name: str, before: Array, after: Array) -> bool:
    """A sum may be taken in another order, which is another implementation of it."""
    if before.shape != after.shape or (is_float(before.dtype) and not np.isfinite(before).any()):
        return False
    tolerance = tolerance_of(case, name, BETWEEN_IMPLEMENTATIONS)
    return not differences(case, name, after, before, None, tolerance, median_size(before)).any()
