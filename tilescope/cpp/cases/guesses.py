"""Cases to try on an operator about which nothing is known but its OpDef. The names of its parts are the only hints."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from tilescope.cpp.opdef.prototype import Attribute, Parameter, Prototype

# Round sizes, which the simplest tilings are written for; and square first, as not all that need it say so.
_SHAPES = (
    [128, 128],
    [8, 2048],
    [2, 16, 32, 32],
    [4, 32, 128],
    [16384],
    [64, 64],
    [2, 4, 8, 16, 16],
    [4, 16],
    [2, 4, 8, 8],
    [8],
    [1],
)
_ONE_NUMBER = re.compile(r"alpha|beta|scalar|value|lr|start|stop|end|limit|delta|steps?|num|depth|axis|dim", re.I)
_LAYOUT = re.compile("N[CDHW]{3,4}")  # a tiling that is given one may index its axes unchecked
_INDEX = re.compile(r"ind(ex|ices)|idx|(^|_)ids?$|labels?$|targets?$", re.I)


def is_index(item: Parameter, prototype: Prototype) -> bool:
    """Whole numbers that are named so, or that come with data which may be of other types, as counts and offsets do."""

    def is_whole(tensor: Parameter) -> bool:
        return {column.dtypes[tensor.name] for column in prototype.columns} <= {"int32", "int64", "uint32", "uint64"}

    return is_whole(item) and (bool(_INDEX.search(item.name)) or not all(map(is_whole, prototype.inputs)))


def guesses(
    prototype: Prototype, attr_names: list[str], valued: Collection[str], defaulted: Collection[str]
) -> Iterator[dict[str, Any]]:
    """Whatever the OpDef says, the inputs in `valued` need values, and the attributes in `defaulted` need none.

    The later inputs are first given the same shape as the first, since a tensor that is too long does no harm.
    """
    required = [item for item in prototype.inputs if not item.optional]
    inputs = [replace(item, values_read=True) if item.name in valued else item for item in required]
    attrs = list(zip(attr_names, prototype.attrs, strict=True))
    texts = [*prototype.formats[:1], *(attr.default for attr in prototype.attrs if attr.kind == "String")]
    ranks = {len(text) for text in texts if text and _LAYOUT.fullmatch(text)}
    for later in (slice(None), None, slice(-1, None), slice(1, 2)):
        for shape in sorted(_SHAPES, key=lambda shape: len(shape) not in ranks):
            for list_length in dict.fromkeys((len(shape), 2, 1)):
                case: dict[str, Any] = {"inputs": {}, "values": {}}
                for item in inputs:
                    own = shape if item is inputs[0] else shape[later] if later else [1]
                    _add_input(case, item, own, shape, list_length)
                case["attrs"] = {
                    name: guessed_attr(attr, shape, list_length)
                    for name, attr in attrs
                    if attr.default is None and (name not in defaulted if attr.required else attr.kind == "ListInt")
                }
                yield case
                if zeros := {name: 1 for name, attr in attrs if attr.kind == "Int" and attr.default == 0}:
                    yield case | {"attrs": case["attrs"] | zeros}  # a default of 0 often only means "not set"


def _add_input(case: dict[str, Any], item: Parameter, own: list[int], first: list[int], list_length: int) -> None:
    if item.values_read:
        values = guessed_numbers(item.name, first, list_length)
        case["inputs"][item.name], case["values"][item.name] = [len(values)], values
    elif item.scalar:
        case["inputs"][item.name] = [1]
    else:
        case["inputs"] |= dict.fromkeys(item.members[:2], own)


def guessed_numbers(name: str, shape: list[int], length: int) -> list[int]:
    name = name.lower()
    if re.search(r"axis|axes|(^|_)dim$", name):
        return [0]
    if _ONE_NUMBER.fullmatch(name):
        return [
            {"start": 0, "stop": 1000, "end": 1000, "limit": 1000, "num": 1000, "steps": 1000, "depth": 8}.get(name, 1)
        ]
    if "perm" in name:
        return list(reversed(range(len(shape))))
    if re.search(r"begin|start|offset|pad", name):
        return [0] * length
    if re.search(r"(^|_)(shape|size|dims|ends?)$", name) and "kernel" not in name:
        return shape[-length:]
    return [1] * length


def guessed_attr(attr: Attribute, shape: list[int], list_length: int) -> Any:
    if attr.kind == "ListInt":
        return guessed_numbers(attr.name, shape, list_length)
    if attr.kind == "Int":
        return 2 if attr.name == "N" or attr.name.startswith("num_") else guessed_numbers(attr.name, shape, 1)[0]
    return {"Float": 1.0, "Bool": False, "String": "", "ListFloat": [1.0]}.get(attr.kind, [])
