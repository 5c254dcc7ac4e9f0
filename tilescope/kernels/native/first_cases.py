"""The cases that an operator opens on: from its own tests where it has some, or else a guess."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from itertools import islice
from typing import Any

from tilescope.base import limits
from tilescope.base.errors import OperatorError, Rejected
from tilescope.base.lazy import lazy
from tilescope.kernels.native.guesses import guessed_attr, guesses
from tilescope.kernels.native.host import Host, broadcast_or_first
from tilescope.kernels.native.host_program import HostDied
from tilescope.kernels.native.own_tests import Given, Sample, samples
from tilescope.kernels.native.prototype import Attribute
from tilescope.model.case import Case
from tilescope.model.declaration import Why
from tilescope.model.registry import name_key

Example = dict[str, Any]
GUESS = "A guess: the operator's files give no case"
_MOST_EXAMPLES = 6
_MOST_SAMPLES = 40
_PICTURED_ELEMENTS = 2**16
_trying = ContextVar("trying", default=False)


class FirstCases(Mapping[str, Example]):
    """Found when first asked for, since each is tried on the tiling, and a Case needs its operator to exist."""

    def __init__(self, host: Host, name: str, stated: Mapping[str, Example]) -> None:
        self._host, self._name, self._stated = host, name, stated
        self._has_hung = False

    def __getitem__(self, title: str) -> Example:
        return self._found[title]

    def __iter__(self) -> Iterator[str]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)

    def state_output(self, name: str) -> bool:
        """Whether some case had to state this output's shape, which shows that it is not the likeliest one."""
        return not _trying.get() and any(name in example.get("outputs", {}) for example in self.values())

    @lazy
    def _found(self) -> Mapping[str, Example]:
        token = _trying.set(True)
        try:
            return self._stated or self._from_tests() or self._guessed()
        finally:
            _trying.reset(token)

    def _from_tests(self) -> dict[str, Example]:
        found: dict[str, Example] = {}
        for sample in islice(samples(self._host.folder.path), _MOST_SAMPLES):
            if sample.outputs is None and any(title.startswith("From a test") for title in found):
                continue
            example = next(filter(None, map(self._accepted, self._readings(sample))), None)
            if example and example not in found.values() and _elements(example):
                found[f"From {'an example' if sample.outputs is None else 'a test'}, {sample.source}"] = example
        # A case of middling size makes the best first picture.
        titles = sorted(found, key=lambda title: abs(math.log(_elements(found[title]) / _PICTURED_ELEMENTS)))
        return {title: found[title] for title in titles[:_MOST_EXAMPLES]}

    def _guessed(self) -> dict[str, Example]:
        tried = list({repr(case): case for case in guesses(self._host.prototype, self._host.attr_names)}.values())
        first = self._host.prototype.parameters[0].name
        dtypes = sorted({column.dtypes[first] for column in self._host.prototype.columns}, key=_commonness)
        candidates = [{"dtype": dtype} | case for dtype in dtypes[:3] for case in tried]
        outputs = {item.members[0]: [8, 2048] for item in self._host.prototype.outputs}
        candidates += [case | {"outputs": outputs} for case in candidates[:1]]
        accepted = next(filter(None, map(self._accepted, candidates)), None)
        return {GUESS: accepted} if accepted else {f"{GUESS}, and its tiling refuses this one": candidates[0]}

    def _accepted(self, example: Example) -> Example | None:
        """The example if the tiling takes it, with only those output shapes that would not follow anyway."""
        required = {item.members[0] for item in self._host.prototype.inputs if not item.optional}
        if self._has_hung or required - example["inputs"].keys():
            return None
        try:
            case = Case.from_dict({"op": self._name, **example})
            if case.outputs:
                usual = self._usual_outputs(case)
                example = example | {"outputs": {k: v for k, v in case.outputs.items() if usual.get(k) != v}}
            if any(item.on_host and item.name in case.inputs.keys() - case.values for item in case.operator.inputs):
                return None
            self._host.tiling(case, Why())
        except HostDied as death:
            self._has_hung = death.fault == "hang"
            return None
        except OperatorError:
            raise
        except Rejected:
            return None
        return {part: value for part, value in example.items() if value}

    def _usual_outputs(self, case: Case) -> dict[str, Any]:
        with suppress(Rejected):
            inferred = self._host.inferred(case.replace(outputs=None))
            if inferred.keys() == case.outputs.keys():
                return {name: broadcast_or_first(case) if shape is None else shape for name, shape in inferred.items()}
        return {}

    def _readings(self, sample: Sample) -> Iterator[Example]:
        """What a sample may mean, the likeliest first."""
        prototype = self._host.prototype
        arguments, outputs = list(sample.arguments), sample.outputs
        if outputs is None:
            tensors = [item for item in arguments if item.is_tensor]
            outputs = tensors[:1] if "Inplace" in sample.called else tensors[-len(prototype.outputs) :]
            if "Inplace" not in sample.called and (len(tensors) > len(outputs) or not prototype.inputs):
                arguments = [item for item in arguments if not any(item is output for output in outputs)]
        elif not outputs and len(arguments) == 1:  # a script that is told one shape makes every input of it
            arguments *= sum(not item.optional for item in prototype.inputs)
        example = self._with_inputs(arguments, outputs)
        shape = next(iter(example["inputs"].values()), [8, 2048])
        named = {name_key(name): value for name, value in sample.attrs.items() if isinstance(name, str)}
        in_order = [item.values for item in arguments if not item.is_tensor] or list(sample.attrs.values())
        example["attrs"] = dict(self._attrs(named, in_order, shape))
        yield example
        yield example | {"dtypes": {}}

    def _with_inputs(self, arguments: list[Given], outputs: list[Given]) -> Example:
        """Takes from `arguments` those that are inputs. A number or a list serves for an input once tensors run out."""
        prototype = self._host.prototype
        example: Example = {"inputs": {}, "dtypes": {}, "values": {}, "outputs": {}}
        for position, item in enumerate(prototype.inputs):
            tensors = [given for given in arguments if given.is_tensor]
            spare = len(tensors) - (len(prototype.inputs) - position - 1)
            wanted = tensors or ([] if item.optional else arguments)
            for name, given in zip(item.members, wanted[: max(1, spare)], strict=False):
                arguments.remove(given)
                values = given.values if isinstance(given.values, list) or given.values is None else [given.values]
                example["inputs"][name] = given.shape if given.is_tensor else [len(values or [0])]
                example["dtypes"][name] = given.dtype
                example.setdefault("dtype", given.dtype)
                steers = item.values_read or not given.is_tensor or given.dtype != example["dtype"]
                if values and (steers or len(values) == 1) and len(values) <= limits.STATED_VALUES:
                    example["values"][name] = values[: math.prod(example["inputs"][name])]
        names = [name for item in prototype.outputs for name in item.members]
        for name, given in zip(names, outputs, strict=False):
            if name not in example["inputs"]:
                example["outputs"][name], example["dtypes"][name] = given.shape, given.dtype
        if not prototype.inputs and outputs:
            example["dtype"] = outputs[0].dtype
        example["dtypes"] = {k: v for k, v in example["dtypes"].items() if v not in (None, example.get("dtype"))}
        return example

    def _attrs(self, named: Mapping[str, Any], in_order: list[Any], shape: list[int]) -> Iterable[tuple[str, Any]]:
        for name, attr in zip(self._host.attr_names, self._host.prototype.attrs, strict=True):
            value = named.get(name_key(attr.name), in_order[0] if in_order else None)
            if _suits(attr, value):
                del in_order[:1]
                yield name, value
            elif attr.default is None and attr.required:
                yield name, guessed_attr(attr, shape, len(shape))


def _suits(attr: Attribute, value: object) -> bool:
    if attr.kind.startswith("List"):
        return isinstance(value, list) and None not in value
    return isinstance(value, {"String": str, "Float": int | float}.get(attr.kind, int))


def _elements(example: Example) -> int:
    return max(map(math.prod, (example.get("inputs", {}) | example.get("outputs", {})).values()), default=1)


def _commonness(dtype: str) -> tuple[bool, bool, bool, str]:
    return dtype != "float32", dtype != "float16", dtype != "int32", dtype
