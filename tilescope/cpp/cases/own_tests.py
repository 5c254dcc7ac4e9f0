"""Reads cases from the tests and examples in an operator's folder."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from tilescope.base.brackets import split_arguments
from tilescope.base.dtypes import dtype_name
from tilescope.base.errors import BadInput
from tilescope.cpp.build import text
from tilescope.cpp.cases.literals import Literals

_FOLDER = re.compile(r"(test|example|demo|aclnn)\w*", re.IGNORECASE)
_MOST_FILES = 40


class Given(NamedTuple):
    """A tensor, a list or a number that a test passes."""

    shape: list[int]
    dtype: str | None = None
    values: Any = None
    is_tensor: bool = True
    format: str | None = None


@dataclass
class Sample:
    """One call of the operator. Which argument is which is left to the reader, who has the OpDef."""

    source: str
    arguments: list[Given]
    outputs: list[Given] | None = None  # None where they are among the arguments
    attrs: dict[str, Any] = field(default_factory=dict)
    called: str = ""  # the name by which the operator is called


def samples(folder: Path) -> Iterator[Sample]:
    """Those of tiling tests first, since an aclnn call may reshape its arguments on the way to the kernel."""
    tops = sorted(top for top in folder.iterdir() if top.is_dir() and _FOLDER.fullmatch(top.name))
    files = [file for top in tops for file in sorted(top.rglob("*")) if file.suffix in (".cpp", ".py")][:_MOST_FILES]
    for reader in (_tiling_tests, _aclnn_calls, _data_scripts):
        for file in files:
            code = text.code_of(file)
            for position, sample in reader(code):
                sample.source = text.place_in(folder, file, text.line_at(code, position))
                yield sample


def _tiling_tests(code: str) -> Iterator[tuple[int, Sample]]:
    literals = Literals(code)
    for position, arguments in text.calls(code, r"TilingContextPara(?:\s+\w+)?"):
        values = [literals.value(part, position) for part in arguments[:4]]
        name, inputs, outputs, attrs = values + [None] * (4 - len(values))
        expects_failure = re.search(r"GRAPH_(FAILED|SUCCESS)", code[position:])
        if expects_failure and expects_failure[1] == "FAILED":
            continue
        with suppress(TypeError, ValueError, BadInput):  # it is not written in literals
            pairs = [
                pair for pair in attrs or () if isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], str)
            ]
            yield position, Sample("", _described(inputs), _described(outputs), dict(pairs), str(name))


def _described(tensors: Any) -> list[Given]:
    """Each is {{origin shape, storage shape}, dtype, format}, and then perhaps `true` and its values."""
    return [
        Given(
            _shape(shapes[-1] if shapes else []),
            dtype_name(dtype),
            rest[2] if len(rest) > 2 else None,
            format=str(rest[0]).removeprefix("FORMAT_") if rest else None,
        )
        for shapes, dtype, *rest in tensors
    ]


def _shape(value: Any) -> list[int]:
    if not all(type(size) is int and size >= 0 for size in value):
        raise ValueError(value)
    return list(value)


def _aclnn_calls(code: str) -> Iterator[tuple[int, Sample]]:
    literals = Literals(code)
    for position, arguments in text.calls(code, r"aclnn\w+GetWorkspaceSize"):
        made = dict(_made_before(code[:position], literals))
        names = [name for part in arguments[:-2] for name in _members(part, code[:position])]
        tensors = re.findall(r"\baclTensor(?:List)?\s*\*+\s*(\w+)", code)
        if any(name not in made and (name in tensors or "[" in name) for name in names):
            continue
        given = [made.get(name) or Given([], None, literals.value(name, position), is_tensor=False) for name in names]
        called = code[position:].partition("GetWorkspaceSize")[0].removeprefix("aclnn")
        if any(item.is_tensor for item in given):
            yield position, Sample("", given, called=called)


def _members(argument: str, code: str) -> list[str]:
    """The names of the tensors in a tensor list, or else just the argument."""
    if made := re.search(rf"\b{re.escape(argument)}\s*=\s*aclCreateTensorList\s*\(\s*(\w+)", code):
        listed = re.search(rf"\b{made[1]}\s*(?:\[\w*\]\s*)?=?\s*\{{([^;]*)\}}", code)
        return (
            split_arguments(listed[1]) if listed and "nullptr" not in listed[1] else [f"{made[1]}[i]"] * 2
        )  # made in a loop
    return [argument]


def _made_before(code: str, literals: Literals) -> Iterator[tuple[str, Given]]:
    for position, arguments in text.calls(code, r"Create\w*Tensor\w*(?:<\w+>)?"):
        values = [literals.value(part, position) for part in arguments]
        with suppress(TypeError, ValueError, BadInput, IndexError, StopIteration):
            at = next((n for n, part in enumerate(arguments) if "shape" in part.lower()), 1)
            dtype = next(dtype_name(value) for value in values if isinstance(value, str) and value.startswith("ACL_"))
            shape, data = _shape(values[at]), values[0] if at else None
            is_whole = isinstance(data, list) and len(data) == math.prod(shape) and None not in data
            yield arguments[-1].lstrip("& "), Given(shape, dtype, data if is_whole else None)
    for found in re.finditer(r"\b(\w+(?:\[i\])?)\s*=\s*aclCreateTensor\s*\(([^,]+),[^,]+,([^,]+),", code):
        with suppress(TypeError, ValueError, BadInput):
            shape, dtype = (literals.value(part, found.start()) for part in found.groups()[1:])
            yield found[1], Given(_shape(shape), dtype_name(dtype))
    for found in re.finditer(r"\b(\w+)\s*=\s*aclCreate(?:Scalar|\w+Array)\s*\(\s*([^,]+),", code):
        yield found[1], Given([], None, literals.value(found[2], found.start()), is_tensor=False)


def _data_scripts(code: str) -> Iterator[tuple[int, Sample]]:
    """A script that makes data with NumPy, or a test that runs one: `gen_data.py '(128, 64)' 'float16'`."""
    sizes = r"[(\[](\d+(?:\s*,\s*\d+)*),?\s*[)\]]"
    made = list(re.finditer(rf"np\.random\.\w+\([^\n]*?{sizes}\)\.astype\(np\.(\w+)\)", code))
    run = re.finditer(rf"gen_data\.py '{sizes}' '(\w+)'", code)
    for group in ([made] if made else []) + [[found] for found in run]:
        with suppress(BadInput):
            yield group[0].start(), Sample("", _of_matches(group), [])


def _of_matches(matches: Sequence[re.Match[str]]) -> list[Given]:
    return [Given([int(size) for size in found[1].split(",")], dtype_name(found[2])) for found in matches]
