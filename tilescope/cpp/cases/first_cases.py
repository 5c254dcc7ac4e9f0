"""The cases that an operator opens on: from its own tests where it has some, or else a guess."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from itertools import islice
from typing import Any

from tilescope.base.context import setting
from tilescope.base.errors import HostDied, OperatorError, Rejected
from tilescope.base.lazy import lazy
from tilescope.cpp.cases.argument_matching import Example, matched_examples
from tilescope.cpp.cases.broadcasts import broadcast_inputs
from tilescope.cpp.cases.guesses import guesses
from tilescope.cpp.cases.own_tests import samples
from tilescope.cpp.opdef.host import Host, ValuesNeeded, broadcast_or_first
from tilescope.model.case import Case
from tilescope.model.declaration import Why
from tilescope.model.registry import find_operator

GUESS = "A guess: the operator's files give no case"
_MOST_EXAMPLES = 6
_MOST_SAMPLES = 40
_PICTURED_ELEMENTS = 2**16
_trying = ContextVar("trying", default=False)


class FirstCases(Mapping[str, Example]):
    """Found when first asked for, since each is tried on the tiling, and a Case needs its operator to exist."""

    def __init__(self, host: Host, name: str, stated: Mapping[str, Example]) -> None:
        self._host, self._name, self._stated = host, name, stated
        self._has_hung = self._has_guessed = False
        self._fatal: Example | None = None  # a reading of the present sample of which the tiling died
        self._valued: set[str] = set()  # inputs whose values the host turned out to read

    def __getitem__(self, title: str) -> Example:
        return self._found[title]

    def __iter__(self) -> Iterator[str]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)

    def state_output(self, name: str) -> bool:
        """Whether some case had to state this output's shape, which shows that it is not the likeliest one."""
        return not _trying.get() and any(name in example.get("outputs", {}) for example in self.values())

    def guesses(self) -> Sequence[str]:
        """What the first case has that is made up."""
        names: Sequence[str] = next(iter(self.values())).get("assumed", ())
        return names

    def is_guess(self) -> bool:
        return bool(self._found) and self._has_guessed

    @lazy
    def _found(self) -> Mapping[str, Example]:
        if self._stated:
            return self._stated
        with setting(_trying, True):
            return self._from_tests() or self._guessed()

    def _from_tests(self) -> dict[str, Example]:
        found: dict[str, Example] = {}
        fatal: dict[str, Example] = {}
        has_test = False
        for sample in islice(samples(self._host.folder.path), _MOST_SAMPLES):
            if sample.outputs is None and has_test:
                continue
            self._fatal = None
            example = next(filter(None, map(self._accepted, matched_examples(self._host, sample))), None)
            if self._fatal and sample.outputs and not fatal:  # its authors expect it to pass, so it beats a guess
                fatal[f"From a test, {sample.source}"] = self._fatal
            if example and sample.outputs is None:
                example = self._as_launched(example)
            elif example:  # a tiling test never runs the kernel, so nothing holds it to the outputs that it states
                example = _assuming(example, example.get("outputs", ()))
            if example and example not in found.values():
                found[f"From {'an example' if sample.outputs is None else 'a test'}, {sample.source}"] = example
                has_test |= sample.outputs is not None
        # A case of middling size makes the best first picture.
        titles = sorted(found, key=lambda title: abs(math.log(_elements(found[title]) / _PICTURED_ELEMENTS)))
        return {title: found[title] for title in titles[:_MOST_EXAMPLES]} or fatal

    def _as_launched(self, example: Example) -> Example:
        widened = broadcast_inputs(self._host, Case.from_dict({"op": self._name, **example}))
        values = {name: held for name, held in example.get("values", {}).items() if name not in widened}
        launched = example | {"inputs": example["inputs"] | widened, "values": values} if widened else None
        return (launched and self._accepted(launched)) or example

    def _guessed(self) -> dict[str, Example]:
        self._has_guessed = True
        prototype, valued = self._host.prototype, set(self._valued)
        defaulted = {attr.name for attr in find_operator(self._name).attrs if attr.default is not None}
        tried = {repr(case): case for case in guesses(prototype, self._host.attr_names, valued, defaulted)}.values()
        dtypes = sorted({column.dtypes[prototype.parameters[0].name] for column in prototype.columns}, key=_commonness)
        candidates: list[Example] = [{"dtype": dtype} | case for dtype in dtypes[:3] for case in tried]
        shape = max(candidates[0]["inputs"].values(), key=math.prod, default=[1])
        stated = {item.members[0]: shape if math.prod(shape) > 1 else [1000] for item in prototype.outputs}
        candidates.append(candidates[0] | {"outputs": stated})
        for candidate in candidates:
            if accepted := self._accepted(candidate):
                return {GUESS: self._marked(accepted)}
            if self._valued != valued:
                return self._guessed()
        return {f"{GUESS}, and its tiling refuses this one": _assuming(candidates[0], candidates[0]["inputs"])}

    def _marked(self, guess: Example) -> Example:
        """With the names of what may be illegal in it. A number or a switch of any value is taken to be legal."""
        case, prototype = Case.from_dict({"op": self._name, **guess}), self._host.prototype
        kinds = {name: attr.kind for name, attr in zip(self._host.attr_names, prototype.attrs, strict=True)}
        attrs = [name for name in guess.get("attrs", ()) if kinds[name] not in ("Float", "Bool")]
        free = [name for name in case.inputs if name not in {item.name for item in prototype.inputs if item.scalar}]
        forms = {name: (case.inputs[name], case.dtype_of(name)) for name in free}
        inputs = [name for name in free if name in case.values or forms[name] != forms[free[0]]]
        if not inputs and free and set(case.output_shapes.values()) != {case.inputs[free[0]]}:
            inputs = free
        return _assuming(guess, [*inputs, *attrs, *case.outputs])

    def _accepted(self, example: Example) -> Example | None:
        """The example if the tiling takes it, with only those output shapes that would not follow anyway."""
        required = {item.members[0] for item in self._host.prototype.inputs if not item.optional}
        if self._has_hung or required - example["inputs"].keys():
            return None
        try:
            case = Case.from_dict({"op": self._name, **example})
            if admit := case.operator.admit:  # the definition gives the outputs' shapes
                case, example = case.replace(outputs=None), example | {"outputs": {}}
                admit(case)
            if case.outputs:
                usual = self._usual_outputs(case)
                # A tiling that never looks at an output lets its tests leave the shape blank.
                stated = {k: v for k, v in case.outputs.items() if usual.get(k) != v and (v or k not in usual)}
                example = example | {"outputs": stated}
            if any(item.on_host and item.name in case.inputs.keys() - case.values for item in case.operator.inputs):
                return None
            self._host.tiling(case, Why())
        except HostDied as death:
            self._has_hung, self._fatal = death.fault == "hang", self._fatal or example
            return None
        except OperatorError:
            raise
        except Rejected as refusal:
            if isinstance(refusal, ValuesNeeded) and refusal.field:
                self._valued.add(refusal.field)
            return None
        if 0 in case.sizes.values():
            return None
        return {part: value for part, value in example.items() if value}

    def _usual_outputs(self, case: Case) -> dict[str, Any]:
        with suppress(Rejected):
            inferred = self._host.inferred(case.replace(outputs=None))
            if inferred.keys() == case.outputs.keys():
                return {name: broadcast_or_first(case) if shape is None else shape for name, shape in inferred.items()}
        return {}


def _assuming(example: Example, names: Iterable[str]) -> Example:
    assumed = list(dict.fromkeys((*example.get("assumed", ()), *names)))
    return example | ({"assumed": assumed} if assumed else {})


def _elements(example: Example) -> int:
    return max(map(math.prod, (example.get("inputs", {}) | example.get("outputs", {})).values()), default=1)


def _commonness(dtype: str) -> tuple[bool, bool, bool, str]:
    return dtype != "float32", dtype != "float16", dtype != "int32", dtype
