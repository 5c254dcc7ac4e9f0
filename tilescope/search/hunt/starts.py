"""The cases from which a hunt sets out, each with what may vary in it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from tilescope.base import words
from tilescope.base.errors import Rejected
from tilescope.base.lazy import lazy
from tilescope.model.case import Case, examples
from tilescope.model.case_parts import LEFT_OUT
from tilescope.model.declaration import Operator
from tilescope.model.diagnostics import Finding
from tilescope.model.premises import Origin
from tilescope.model.registry import is_compiled
from tilescope.search.hunt import relations
from tilescope.search.hunt.bounds import Bounds
from tilescope.search.variables import Variable, numbers_of, sizes


@dataclass(frozen=True, eq=False)
class Start:
    case: Case
    bounds: Bounds
    given: bool = False  # by the user, who means it to be tried as it is
    guessed: bool = False  # neither the user nor the operator's files vouch for it
    added: str = ""  # an optional input whose shape is made up

    @lazy
    def is_declared(self) -> bool:
        """Whether its operator's tiling and `follows` can be trusted to tell how the shapes relate."""
        return not (is_compiled(self.case.op) or self.case.outputs or self.case.values)

    @lazy
    def alike(self) -> list[str]:
        return relations.alike_tensors(self.case)

    @lazy
    def free(self) -> list[Variable]:
        if self.is_declared:
            return self.free_in(self.case)
        if self.alike:
            return relations.along_each_axis(self.case, self.alike)
        return self._unfixed(relations.related_sizes(self.case))

    def free_in(self, case: Case) -> list[Variable]:
        """The sizes of a case that comes from this one, where two may be equal by chance."""
        return self._unfixed(sizes(case)) if self.is_declared else self.free

    def _unfixed(self, found: list[Variable]) -> list[Variable]:
        return [size for size in found if not any(name in self.bounds.attrs for name, _ in size.places)]

    @lazy
    def is_doubtful(self) -> bool:
        """A guess is a fair one only for an operator that has nothing to guess but one shape."""
        required = any(attr.default is None for attr in self.case.operator.attrs)
        return self.guessed and bool(required or self.case.values or self.case.outputs or not self.alike)

    def made_up_attrs(self, case: Case, others: Sequence["Start"]) -> list[str]:
        linked = {name for size in self.free for name, _ in size.places}
        return [
            attr.name
            for attr in case.operator.attrs
            if attr.kind == "int"
            and attr.name not in linked
            and case.attrs[attr.name] not in (attr.default, *(start.case.attrs[attr.name] for start in others))
        ]

    def made_up_in(self, case: Case, finding: Finding, others: Sequence["Start"]) -> Iterator[str]:
        """What a case that comes from this one has that nobody vouched for, in sentences."""
        if attrs := [f"{name}={case.attrs[name]}" for name in self.made_up_attrs(case, others)]:
            what = "made-up attributes" if len(attrs) > 1 else "a made-up attribute"
            yield f"It rests on {what}, {words.listed(attrs)}, which the tiling accepts."
        is_of_size = finding.name in ("unwritten_output", "write_out_of_bounds") and finding.tensor in case.outputs
        if is_of_size and is_compiled(case.op) and not (self.given or self.guessed):
            yield f"It rests on the shape of {finding.tensor} that the operator's own examples state."
        if self.added:
            yield f"It rests on a made-up shape for the optional input {self.added}."
        if self.guessed:
            guessed = [name.rpartition(":")[2] for name in numbers_of(self.case) if self.is_doubtful]
            what = f"{words.listed(dict.fromkeys(guessed))} are" if len(guessed) > 1 else "the shapes are"
            yield f"It rests on a made-up first case, since the operator's files give none: {what} guessed."


def starts_of(operator: Operator, bounds: Bounds, given: Sequence[Case]) -> list[Start]:
    if given:
        named = {name: value for name, value in bounds.platform.items() if value is not None}
        platform = bounds.platform if "soc" in named else named
        found = [Start(_within(case, platform, bounds), bounds, given=True) for case in given]
    else:
        guessed = operator.origin_of_examples() is Origin.ASSUMED
        found = [
            Start(_within(case, bounds.platform, bounds), bounds, guessed=guessed)
            for case in examples(operator).values()
        ]
        found += [other for start in found for other in _as_inferred(start)]
    varied = {tuple(other.case.inputs): other for start in reversed(found) for other in _with_other_inputs(start)}
    return found + [start for names, start in varied.items() if all(names != tuple(s.case.inputs) for s in found)]


def _within(case: Case, platform: Mapping[str, Any], bounds: Bounds) -> Case:
    return case.replace(**platform, attrs=case.attrs | bounds.attrs)


def _as_inferred(start: Start) -> Iterator[Start]:
    """Where an example states an output that the operator infers otherwise, it must work with that shape too."""
    if start.case.outputs and is_compiled(start.case.op) and not start.guessed:
        with suppress(Rejected):
            if (case := start.case.replace(outputs=None)).output_shapes != start.case.output_shapes:
                yield replace(start, case=case)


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
                yield replace(start, case=other, given=False)
            elif item.follows:
                yield replace(start, case=case.replace(inputs=case.stated_inputs | {item.name: None}), given=False)
            elif start.alike and not item.on_host:
                other = case.replace(inputs=case.stated_inputs | {item.name: case.inputs[start.alike[0]]})
                yield replace(start, case=other, given=False, added=item.name)
