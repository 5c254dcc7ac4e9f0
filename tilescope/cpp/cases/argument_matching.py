"""Matches the arguments of a test's call to the inputs, outputs and attributes of the OpDef."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tilescope.base import limits
from tilescope.cpp.cases.guesses import guessed_attr
from tilescope.cpp.cases.own_tests import Given, Sample
from tilescope.cpp.opdef.host import FORMAT, Host
from tilescope.cpp.opdef.prototype import Attribute, Prototype
from tilescope.model.registry import name_key

Example = dict[str, Any]


def matched_examples(host: Host, sample: Sample) -> Iterator[Example]:
    """What a sample may mean, the likeliest first."""
    prototype = host.prototype
    arguments, outputs = _sides(prototype, sample)
    example: Example = {"inputs": {}, "dtypes": {}, "values": {}, "outputs": {}}
    _take_inputs(prototype, arguments, example)
    for name, given in zip((name for item in prototype.outputs for name in item.members), outputs, strict=False):
        if name not in example["inputs"]:
            example["outputs"][name], example["dtypes"][name] = given.shape, given.dtype
    dtype = example["dtype"] = next(iter(example["dtypes"].values()), None)
    example["dtypes"] = {name: own for name, own in example["dtypes"].items() if own not in (None, dtype)}
    named = {name_key(name): value for name, value in sample.attrs.items()}
    in_order = [item.values for item in arguments if not item.is_tensor] or list(sample.attrs.values())
    example["attrs"], example["assumed"] = dict(_attrs(host, named, in_order)), []
    if host.chooses_format and sample.arguments and sample.arguments[0].format in prototype.formats[1:]:
        example["attrs"][FORMAT] = sample.arguments[0].format
    shape = next(iter(example["inputs"].values()), [8, 2048])
    for name, attr in zip(host.attr_names, prototype.attrs, strict=True):
        if attr.default is None and attr.required and name not in example["attrs"]:
            example["attrs"][name] = guessed_attr(attr, shape, len(shape))
            example["assumed"].append(name)
    yield example
    yield example | {"dtypes": {}}


def _sides(prototype: Prototype, sample: Sample) -> tuple[list[Given], Sequence[Given]]:
    """The arguments that are no outputs, and the outputs."""
    arguments, required = sample.arguments, sum(not item.optional for item in prototype.inputs)
    if sample.outputs is not None:
        is_one_shape = not sample.outputs and len(arguments) == 1  # a script makes every input of it
        return arguments * (required if is_one_shape else 1), sample.outputs
    tensors = [item for item in arguments if item.is_tensor]
    if "Inplace" in sample.called or len(arguments) <= required:
        return list(arguments), tensors[:1]
    count = len(prototype.outputs)
    if any(item.is_list for item in prototype.outputs):
        count = len(tensors) // 2 if any(item.is_list for item in prototype.inputs) else max(1, len(tensors) - required)
    outputs = tensors[-count:]
    return [item for item in arguments if not any(item is output for output in outputs)], outputs


def _take_inputs(prototype: Prototype, arguments: list[Given], example: Example) -> None:
    """Moves them from `arguments` to the example. A number or a list serves for an input once tensors run out."""
    for position, item in enumerate(prototype.inputs):
        tensors = [given for given in arguments if given.is_tensor]
        later = prototype.inputs[position:]
        spare = (len(tensors) - sum(not other.is_list for other in later)) // max(1, sum(o.is_list for o in later))
        wanted = tensors or ([] if item.optional else arguments)
        for name, given in zip(item.members, wanted[: max(1, spare)], strict=False):
            arguments.remove(given)
            values = given.values if isinstance(given.values, list | None) else [given.values]
            example["inputs"][name] = given.shape if given.is_tensor else [len(values or [0])]
            example["dtypes"][name] = given.dtype
            # Values that steer the kernel are kept. Those that it only computes with are better probed.
            steers = item.values_read or not given.is_tensor or given.dtype != next(iter(example["dtypes"].values()))
            if values and (steers or len(values) == 1) and len(values) <= limits.STATED_VALUES:
                example["values"][name] = values[: math.prod(example["inputs"][name])]


def _attrs(host: Host, named: Mapping[str, Any], in_order: list[Any]) -> Iterator[tuple[str, Any]]:
    for name, attr in zip(host.attr_names, host.prototype.attrs, strict=True):
        value = named.get(name_key(attr.name), in_order[0] if in_order else None)
        if _suits(attr, value):
            del in_order[:1]
            yield name, int(value) if attr.kind == "Int" else value


def _suits(attr: Attribute, value: object) -> bool:
    if attr.kind.startswith("List"):
        return isinstance(value, list) and None not in value
    if attr.kind == "String":
        return isinstance(value, str)
    return isinstance(value, int) or (attr.kind == "Float" and isinstance(value, float))
