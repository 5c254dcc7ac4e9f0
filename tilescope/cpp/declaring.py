"""Makes an Operator of a C++ operator's host."""

import math
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from pathlib import Path

from tilescope.base import words
from tilescope.base.arithmetic import Shape
from tilescope.base.chips import find_chip
from tilescope.base.errors import BadInput, Lacking, OperatorError
from tilescope.base.families import FAMILIES
from tilescope.base.translation import phrase
from tilescope.cpp.build import text
from tilescope.cpp.cases.first_cases import FirstCases
from tilescope.cpp.cases.guesses import is_index
from tilescope.cpp.companion import Companion
from tilescope.cpp.opdef.host import FORMAT, Host, broadcast_or_first
from tilescope.cpp.opdef.prototype import COMPUTED_SHAPES, Attribute
from tilescope.cpp.opdef.recorder import NativeRecorder
from tilescope.model.case import Case
from tilescope.model.declaration import Attr, AttrKind, Operator
from tilescope.model.tensors import Input, Output, Workspace

GROUP = phrase("Your own, in C++")
RANK = -1  # ahead of the built-in operators, so that the app opens on it
_KINDS: dict[str, tuple[AttrKind, object]] = {
    "Int": ("int", 0),
    "Float": ("float", 0.0),
    "Bool": ("bool", False),
    "String": ("text", ""),
    "ListInt": ("ints", ()),
    "ListBool": ("ints", ()),
    "ListFloat": ("floats", ()),
    "ListListInt": ("rows", ()),
}


def declare(name: str, host: Host, companion: Companion) -> Operator:
    prototype = host.prototype
    examples = FirstCases(host, name, companion.examples)
    inputs, outputs = list(_inputs(host, companion, examples)), list(_outputs(host, companion, examples))
    for given, tensors in ((companion.within, inputs), (companion.output_shapes, outputs)):
        names = [item.name for item in tensors]
        if unknown := [name for name in given if name not in names]:
            raise OperatorError(
                f"The Python beside {name} names {unknown[0]}, which is not {words.listed(names, 'or')}."
            )
    columns = [
        {member: column.dtypes[item.name] for item in prototype.parameters for member in item.members}
        | ({COMPUTED_SHAPES: "uint64"} if prototype.computed_shapes else {})
        for column in prototype.columns
    ]
    attrs = list(map(_attr, host.attr_names, prototype.attrs))
    if host.chooses_format:
        attrs.append(Attr(FORMAT, "choice", prototype.formats[0], "The tensors' format.", tuple(prototype.formats)))
    return Operator(
        name=name,
        title=name,
        summary=f"{prototype.op_type}, compiled from {host.folder.path}.",
        group=GROUP,
        rank=RANK,
        inputs=inputs,
        outputs=outputs,
        workspace=Workspace("uint8", FAMILIES[host.chip.family].system_workspace),
        attrs=attrs,
        dtypes=list(dict.fromkeys(column[(inputs or outputs)[0].name] for column in columns)),
        dtype_columns=columns,
        fields=host.fields,
        chip=host.chip.name,
        families=list(dict.fromkeys(find_chip(chip).family for chip in prototype.chips)),
        tiling=lambda case, why: host.for_case(case).tiling(case, why),
        constants=host.constants,
        kernel=NativeRecorder(host),
        definition=companion.definition,
        tolerance=companion.tolerance,
        absolute_tolerance=companion.absolute_tolerance,
        examples=examples,
        first_guesses=examples.guesses,
        first_is_guess=examples.is_guess,
        dtypes_on=host.dtypes_on,
        wrapper=_wrapper(host.folder.path),
        folder=host.folder.path,
    )


def _wrapper(folder: Path) -> str | None:
    """An aclnn call that is written by hand. The one that CANN generates passes its arguments on as they are."""
    files = [
        file for pattern in ("op_api", "op_host", "op_host/op_api") for file in folder.glob(f"{pattern}/aclnn*.cpp")
    ]
    return text.relative(folder, min(files)) if files else None


def _attr(name: str, attr: Attribute) -> Attr:
    kind, nothing = _KINDS[attr.kind]
    default = attr.default if attr.default is not None or attr.required else nothing
    if kind == "float" and default is not None:
        default = float(f"{default:.7g}")  # as it was written, and not as float32 holds it
    if isinstance(default, list):
        default = tuple(tuple(item) if isinstance(item, list) else item + 0 for item in default)
    return Attr(name, kind, default, attr.comment)


def _inputs(host: Host, companion: Companion, examples: FirstCases) -> Iterator[Input]:
    indices = {item.name for item in host.prototype.inputs if is_index(item, host.prototype)}
    for position, item in enumerate(host.prototype.inputs):
        for number, name in enumerate(item.members):
            optional = item.optional or number > 0
            yield Input(
                name,
                item.comment or (f"Tensor {number} of the list {item.name}." if item.is_list else ""),
                follows=None if optional or position == 0 else partial(_followed, examples, name),
                within=companion.within.get(name, partial(_any_axis, indices) if item.name in indices else None),
                optional=optional,
                on_host=item.values_read,
                guessed_within=name not in companion.within,
            )


def _followed(examples: FirstCases, name: str, shapes: Mapping[str, Shape]) -> Shape:
    """An input that is left unsaid stands to the first as it does in the first example."""
    example = {key: tuple(shape) for key, shape in next(iter(examples.values())).get("inputs", {}).items()}
    if not shapes or name not in example:
        return next(iter(shapes.values()), (1,))
    first, shape = next(iter(shapes.items()))
    was = example.get(first, ())
    if example[name] == was:
        return shape
    if len(example[name]) == 1 and example[name] != (1,) and was.count(example[name][0]) == 1:
        axis = was.index(example[name][0])
        return shape[-1:] if axis == len(was) - 1 else shape[axis : axis + 1] or example[name]
    return example[name]


def _any_axis(indices: Collection[str], case: Case) -> range:
    """Indices that are in bounds along any axis of the first input that is no index."""
    indexed = next((shape for name, shape in case.inputs.items() if name not in indices), ())
    return range(max(1, min(indexed, default=1)))


def _outputs(host: Host, companion: Companion, examples: FirstCases) -> Iterator[Output]:
    for item in host.prototype.outputs:
        for number, name in enumerate(item.members):
            shape = companion.output_shapes.get(name, partial(_output_shape, host, examples, name))
            is_open = not (name in companion.output_shapes or item.shape_computed)
            inferred = partial(_inferred, host, name) if is_open else None
            initial = next(iter(item.first_values), None)
            yield Output(name, item.comment, shape, optional=number > 0, initial=initial, inferred=inferred)
    if count := host.prototype.computed_shapes:
        yield Output(COMPUTED_SHAPES, "The shapes that the kernel reports.", lambda case: (9 * count,), initial=0)


def _inferred(host: Host, name: str, case: Case) -> Shape | None:
    return host.for_case(case).inferred(case).get(name)


def _output_shape(host: Host, examples: FirstCases, name: str, case: Case) -> Shape | None:
    if name not in host.output_names(case):
        return None
    shape = host.for_case(case).inferred(case)[name]
    is_computed = any(item.shape_computed and name in item.members for item in host.prototype.outputs)
    if shape and min(shape) < 0 and is_computed and case.inputs:
        shape = tuple(math.prod(next(iter(case.inputs.values()))) if size < 0 else size for size in shape)
    if shape is None and not examples.state_output(name):
        shape = broadcast_or_first(case)
    if shape is None or min(shape, default=0) < 0:
        dropped = host.build(case.chip.family).dropped
        cause = f" {dropped.brief}" if isinstance(dropped, Lacking) else ""
        raise BadInput(f"{name}: the operator does not infer this output's shape, so state it.{cause}", name)
    return shape
