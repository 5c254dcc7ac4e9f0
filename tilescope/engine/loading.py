"""Loads users' own operators."""

import os
from collections.abc import Mapping
from pathlib import Path

from tilescope.base import blame, words
from tilescope.base.errors import OperatorError
from tilescope.model.case import Case
from tilescope.model.declaration import RESERVED, Operator
from tilescope.model.registry import adding, is_built_in, name_key, run_file


def load_operators(path: str | os.PathLike[str]) -> list[str]:
    """Run a Python file, or a package's folder, add the operators that it declares, and return their names."""
    declared = run_file(Path(path).expanduser().resolve(), cached=False)
    if not declared:
        raise OperatorError(f"{path} declares no operator. Assign an Operator(...) to a name at its top level.")
    for operator in declared:
        if is_built_in(operator.name):
            raise OperatorError(
                f"{operator.place}: {operator.name} is the name of a built-in operator. Choose another."
            )
        names = [item.name for items in (operator.inputs, operator.outputs, operator.attrs) for item in items]
        if taken := [name for name in names if name.lower() in RESERVED]:
            raise OperatorError(f"{operator.place}: the name {taken[0]!r} is taken: call it something else.")
        if [name_key(other.name) for other in declared].count(name_key(operator.name)) > 1:
            raise OperatorError(f"{operator.place}: the file has two operators named {operator.name}.")
    with adding(declared):
        for operator in declared:
            _check_examples(operator)
    return [operator.name for operator in declared]


def _check_examples(operator: Operator) -> None:
    """The app opens on these, so they must at least be cases."""
    if not isinstance(operator.examples, Mapping) or not operator.examples:
        form = '{"Small": {"inputs": {"x": [1000]}}}'
        raise OperatorError(f"{operator.place}: examples needs at least one case for the app to open on, like {form}.")
    for name, given in operator.examples.items():
        try:
            case = Case.from_dict({"op": operator.name, **given})
            if len(case.axis_names) != len(case.output_shape):
                raise ValueError("axes must give one name for each axis of the output")
            for describe in filter(None, (operator.control_notes, operator.picture_axes)):
                describe(case)
        except OperatorError:
            raise
        except blame.MISTAKES as error:
            raise blame.blamed(error, f"{operator.place}: the example {words.quoted(name)}") from error
