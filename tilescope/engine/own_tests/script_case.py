"""The case, the inputs and the golden values that a data script's arrays stand for."""

import ast
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tilescope.base import words
from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import numpy_dtype
from tilescope.base.errors import BadInput, OperatorError, Rejected
from tilescope.base.lazy import lazy
from tilescope.cpp.cases.data_scripts import caller_of
from tilescope.cpp.cases.literals import Literals
from tilescope.engine.own_tests.named import attribute_key
from tilescope.engine.own_tests.script import Written
from tilescope.model import case_parts
from tilescope.model.case import Case
from tilescope.model.declaration import Attr, Operator
from tilescope.model.first_case import takes_dtypes
from tilescope.model.registry import name_key
from tilescope.model.tensors import Golden
from tilescope.values.inputs import read_tensor

_OF_AN_OUTPUT = re.compile(r"golden|expect|^(out(put)?|ref(erence)?|result)(?![a-z])", re.I)
_MAIN_OUTPUT = re.compile(r"y|z|dst|out(put)?|res(ult)?", re.I)
_AFFIXES = re.compile(r"^(input|in|golden|output|out|expect(ed)?)_|_(gm|golden|input|expect(ed)?)$", re.I)
_SAME_BITS = {"uint16": "bfloat16", "int16": "bfloat16", "bool": "int8", "int8": "bool", "uint8": "bool"}
_FEW_INTEGERS = 16  # such as axes or pads, which then become part of the case
_BLANK: dict[str, object] = {"int": 0, "float": 1.0, "number": 1, "bool": False, "text": "", "shape": (1,)}


class ScriptCase(Mapping[str, Mapping[str, Any]]):
    """An operator's examples: this one. It is worked out when first asked for, since a Case needs its operator."""

    def __init__(self, operator: Operator, written: Written, script: Path) -> None:
        self._operator, self._script, self._title = operator, script, f"From the data script, {script.name}"
        self._caller = caller_of(script)
        outputs = {path: array for path, array in written.arrays.items() if _is_output(path, operator)}
        inputs = {path: array for path, array in written.arrays.items() if path not in outputs}
        self._inputs = self._matched("input", inputs, [item.name for item in operator.inputs])
        results = [item.name for item in operator.results]
        if len(outputs) == 1:  # of several outputs, a test often checks only the main one
            results.sort(key=lambda name: not _MAIN_OUTPUT.fullmatch(name))
        self._outputs = self._matched("output", outputs, results)
        if missing := [item.name for item in operator.inputs if not item.optional and item.name not in self._inputs]:
            files = words.listed(map(str, written.arrays))
            raise OperatorError(f"{script} writes no values for the input {missing[0]}. It writes {files}.")
        self._said = [_by_key(said) for said in (written.variables, _members_set(self._caller), _keywords(script))]

    def __getitem__(self, title: str) -> Mapping[str, Any]:
        return {self._title: self._example}[title]

    def __iter__(self) -> Iterator[str]:
        return iter([self._title])

    def __len__(self) -> int:
        return 1

    def golden_for(self, case: Case) -> Golden | None:
        """The script's values hold on any chip, and for any attribute that the user gives where it is silent."""
        own = self._case
        changed = {name for name, value in case.attrs.items() if value != own.attrs[name]}
        if (case.inputs, case.dtype, case.dtypes, case.values) != (own.inputs, own.dtype, own.dtypes, own.values):
            return None
        if changed - (set(own.assumed) - set(case.assumed)):
            return None
        fitting = {name: array for name, array in self._outputs.items() if array.size == case.sizes.get(name)}
        outputs = {name: _fitted(case, name, array) for name, array in fitting.items()}
        return Golden({name: _fitted(case, name, array) for name, array in self._inputs.items()}, outputs)

    @lazy
    def _case(self) -> Case:
        return Case.from_dict({"op": self._operator.name, **self._example})

    @lazy
    def _example(self) -> dict[str, Any]:
        operator, arrays = self._operator, self._inputs
        found = {attr.name: next(self._values_of(attr), None) for attr in operator.attrs}
        unsaid = [attr for attr in operator.attrs if found[attr.name] is None and not callable(attr.default)]
        on_host = [item.name for item in operator.inputs if item.on_host]
        few = [
            name for name, array in list(arrays.items())[1:] if array.dtype.kind == "i" and array.size <= _FEW_INTEGERS
        ]
        example = {
            "inputs": {item.name: case_parts.LEFT_OUT for item in operator.inputs}
            | {n: a.shape for n, a in arrays.items()},
            "dtypes": self._dtypes(),
            "values": {name: arrays[name].tolist() for name in arrays if name in (*on_host, *few)},
            "attrs": found | {attr.name: _BLANK.get(attr.kind, ()) for attr in unsaid if attr.default is None},
            "assumed": [attr.name for attr in unsaid],
        }
        usual: dict[str, int] = {}
        with suppress(Rejected):
            case = Case.from_dict({"op": operator.name, **example})
            usual = {} if case.assumed and operator.admit else {n: math.prod(s) for n, s in case.output_shapes.items()}
        stated = {name: array.shape or (1,) for name, array in self._outputs.items() if usual.get(name) != array.size}
        return example | {"outputs": {name: shape for name, shape in stated.items() if name not in arrays}}

    def _matched(self, side: str, arrays: Mapping[Path, Array], names: Sequence[str]) -> dict[str, Array]:
        """By name if every file has one. Or else in the order in which the caller reads them, or the script writes."""
        keys = {name_key(name): name for name in names}
        named = {
            path: keys.get(name_key(path.stem)) or keys.get(name_key(_AFFIXES.sub("", path.stem))) for path in arrays
        }
        known = {name: arrays[path] for path, name in named.items() if name}
        if len(known) in (len(arrays), len(names)):
            return {name: known[name] for name in names if name in known}
        places = {
            path: found.start()
            for path in arrays
            if (found := re.search(rf'["/]{re.escape(path.name)}"', self._caller))
        }
        files = sorted(places, key=places.__getitem__) if len(places) >= min(len(arrays), len(names)) else list(arrays)
        if len(files) > len(names):
            raise OperatorError(
                f"{self._script} writes {words.listed(map(str, files))}, but the operator's {side}s are "
                f"{words.listed(names)}. Name each file after its {side}."
            )
        return {name: arrays[path] for name, path in zip(names, files, strict=False)}

    def _dtypes(self) -> dict[str, str]:
        """A golden array is often in a wider dtype than the output, and NumPy has no bfloat16."""
        dtypes: dict[str, str] = {}
        for name, array in (self._inputs | self._outputs | self._inputs).items():
            options = [dtypes | {name: own} for own in (array.dtype.name, _SAME_BITS.get(array.dtype.name)) if own]
            otherwise = options[0] if name in self._inputs else dtypes
            dtypes = next((option for option in options if takes_dtypes(self._operator, option)), otherwise)
        return dtypes

    def _values_of(self, attr: Attr) -> Iterator[Any]:
        """A variable of the script, then what the C++ that calls the operator passes, then a keyword in the script."""
        for value in (said.get(attribute_key(attr.name)) for said in self._said):
            with suppress(BadInput):
                if value is not None and (isinstance(value, str) == (attr.kind in ("text", "choice"))):
                    yield case_parts.read_attr(attr, value)


def _is_output(path: Path, operator: Operator) -> bool:
    if name_key(path.stem) in {name_key(item.name) for item in operator.inputs} and path.parent.name != "output":
        return False
    is_named = name_key(path.stem) in {name_key(item.name) for item in operator.results} and path.parent.name != "input"
    return is_named or any(map(_OF_AN_OUTPUT.search, (path.stem, path.parent.name)))


def _fitted(case: Case, name: str, array: Array) -> Array:
    if _SAME_BITS.get(array.dtype.name) == (dtype := case.dtype_of(name)):
        array = array.view(numpy_dtype(dtype))
    return read_tensor(name, array.reshape(-1), case)


def _by_key(values: Mapping[str, Any]) -> dict[str, Any]:
    return {attribute_key(name): value for name, value in values.items()}


def _members_set(code: str) -> dict[str, Any]:
    """As in `opDesc.axis = 2;`."""
    assignments = re.finditer(r"\.(\w+)\s*=\s*([^;=]+);", code)
    return {found[1]: Literals(code).value(found[2], found.start()) for found in assignments}


def _keywords(script: Path) -> dict[str, Any]:
    """Those that always have one and the same literal value, as in MSELoss(reduction="sum")."""
    seen: dict[str, list[Any]] = {}
    for node in ast.walk(ast.parse(script.read_bytes())):
        if isinstance(node, ast.keyword) and node.arg:
            with suppress(ValueError, TypeError):
                seen.setdefault(node.arg, []).append(None)
                seen[node.arg][-1] = ast.literal_eval(node.value)
    return {name: values[0] for name, values in seen.items() if values.count(values[0]) == len(values)}
