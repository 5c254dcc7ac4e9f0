"""The cases from which a hunt sets out, each with what may vary in it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from tilescope.base.errors import Rejected
from tilescope.base.lazy import lazy
from tilescope.model.case import Case, examples
from tilescope.model.case_parts import LEFT_OUT
from tilescope.model.declaration import Operator
from tilescope.model.registry import is_compiled
from tilescope.search.hunt import forms, relations, stated_outputs
from tilescope.search.hunt.bounds import Bounds
from tilescope.search.hunt.made_up_shapes import MadeUpShapes
from tilescope.search.variables import Variable, is_accepted, sizes


@dataclass(frozen=True, eq=False)
class Start:
    case: Case
    bounds: Bounds
    given: bool = False  # by the user, who means it to be tried as it is
    is_other_form: bool = False  # another rank or a broadcast, in which an axis of 1 stays so

    @lazy
    def is_declared(self) -> bool:
        """Whether a plan shows that a case is legal: its definition has taken it, or its tiling is Python."""
        case = self.case
        return bool(case.operator.admit or not is_compiled(case.op)) and not (case.outputs or case.values)

    @lazy
    def alike(self) -> list[str]:
        return relations.alike_tensors(self.case)

    @lazy
    def free(self) -> list[Variable]:
        case = self.case
        if self.is_declared:
            holds_ones = self.is_other_form or (case.operator.admit and forms.pattern_of(case))
            return [size for size in self.free_in(case) if size.value_in(case) > 1 or not holds_ones]
        if self.alike:
            return relations.along_each_axis(case, self.alike)
        known = self._unfixed(relations.related_sizes(case))
        others = [
            size for size in self._unfixed(relations.input_sizes(case)) if size.name not in {one.name for one in known}
        ]
        return known + stated_outputs.with_following_outputs(case, known, others)

    @lazy
    def shapes(self) -> MadeUpShapes:
        return MadeUpShapes(self.case, self.free)

    def free_in(self, case: Case) -> list[Variable]:
        """The sizes of a case that comes from this one, where two may be equal by chance."""
        return self._unfixed(sizes(case)) if self.is_declared else self.free

    def _unfixed(self, found: list[Variable]) -> list[Variable]:
        return [size for size in found if not any(name in self.bounds.attrs for name, _ in size.places)]

    @lazy
    def _learnt_outputs(self) -> list[str]:
        names = dict.fromkeys(name for size in self.free for name, _ in size.follows)
        return [name for name in names if not stated_outputs.is_checked_by_tiling(self.case, name)]

    def made_up_attrs(self, case: Case, others: Sequence["Start"]) -> list[str]:
        linked = {name for size in self.free for name, _ in size.places}
        return [
            attr.name
            for attr in case.operator.attrs
            if attr.kind == "int"
            and attr.name not in linked
            and case.attrs[attr.name] not in (attr.default, *(start.case.attrs[attr.name] for start in others))
        ]

    def marked(self, case: Case, others: Sequence["Start"]) -> Case:
        """A case that comes from this one, with what the hunt has made up in it marked as assumed."""
        if case is self.case or (case.operator.definition and not case.outputs):  # which vouches for what it takes
            return case
        outputs = [name for name in self._learnt_outputs if case.outputs[name] != self.case.outputs[name]]
        assumed = {*self.case.assumed, *self.made_up_attrs(case, others), *outputs}
        return case if assumed == set(case.assumed) else case.replace(assumed=sorted(assumed))


def starts_of(operator: Operator, bounds: Bounds, given: Sequence[Case]) -> list[Start]:
    if given:
        named = {name: value for name, value in bounds.platform.items() if value is not None}
        platform = bounds.platform if "soc" in named else named
        found = [Start(_within(case, platform, bounds), bounds, given=True) for case in given]
    else:
        found = [Start(_within(case, bounds.platform, bounds), bounds) for case in examples(operator).values()]
    found += [other for start in found for other in (*_as_inferred(start), *_without_values(start))]
    varied = {tuple(other.case.inputs): other for start in reversed(found) for other in _with_other_inputs(start)}
    found += [start for names, start in varied.items() if all(names != tuple(s.case.inputs) for s in found)]
    return found + [Start(case, bounds, is_other_form=True) for case in _other_forms(found[0].case)]


def _within(case: Case, platform: Mapping[str, Any], bounds: Bounds) -> Case:
    return case.replace(**platform).stating(attrs=bounds.attrs)


def _as_inferred(start: Start) -> Iterator[Start]:
    """A definition gives any case's outputs their shapes. And an operator must work with those that it infers."""
    case = start.case
    if case.outputs and (case.operator.admit or (is_compiled(case.op) and not start.given)):
        with suppress(Rejected):
            other = case.replace(outputs=None, assumed=[name for name in case.assumed if name not in case.outputs])
            is_inferred = all(
                item.inferred and item.inferred(other) for item in case.operator.results if item.name in case.outputs
            )
            if is_accepted(other) and (
                case.operator.admit or (is_inferred and other.output_shapes != case.output_shapes)
            ):
                yield Start(other, start.bounds)


def _without_values(start: Start) -> Iterator[Start]:
    """Stated values pin their input's shape. One that goes with another's gets made-up values, so that both move."""
    if names := relations.valued_operands(case := start.case):
        kept = {name: values for name, values in case.values.items() if name not in names}
        yield (other := Start(case.replace(values=kept), start.bounds))
        yield from _as_inferred(other)


def _with_other_inputs(start: Start) -> Iterator[Start]:
    """With one optional input left out, or put in."""
    case = start.case
    declared = [item.name for item in case.operator.inputs]
    for item in case.operator.inputs:
        is_listed = re.sub(r"\d+$", "0", item.name) in set(declared) - {item.name}  # an attribute may count them
        if not item.optional or is_listed or (case.outputs and not start.alike):
            continue
        with suppress(Rejected):
            if item.name in case.inputs:
                other = case.replace(inputs=case.stated_inputs | {item.name: LEFT_OUT})
            elif item.follows:
                other = case.replace(inputs=case.stated_inputs | {item.name: None})
            elif start.alike and not item.on_host:
                other = case.replace(inputs=case.stated_inputs | {item.name: case.inputs[start.alike[0]]})
                other = other.assuming(item.name)
            else:
                continue
            yield replace(start, case=other, given=False)


def _other_forms(case: Case) -> list[Case]:
    """A definition vouches for them. Without one, shape inference that broadcasts is reason enough to ask."""
    if case.operator.admit:
        return list(filter(is_accepted, [*forms.broadcasts(case), *forms.other_ranks(case)]))
    proposed = list(forms.broadcasts(case)) if is_compiled(case.op) else []
    if not (proposed and all(map(forms.infers_broadcast, proposed))):
        return []
    return [other.assuming(*forms.equal_operands(case)) for other in proposed if is_accepted(other)]
