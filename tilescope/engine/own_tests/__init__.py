"""What a user already has to test an operator with: a function, a script that makes data, and a tolerance."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tilescope.base import parse
from tilescope.base.errors import BadInput
from tilescope.engine.own_tests.named import NamedDefinition, find_function
from tilescope.engine.own_tests.offers import short_path
from tilescope.engine.own_tests.script import DataScript
from tilescope.engine.own_tests.script_case import ScriptCase
from tilescope.model.declaration import Leeway, Operator
from tilescope.model.saves import Watch
from tilescope.values.inputs import to_npy
from tilescope.verify.specification import specified


@dataclass(frozen=True)
class OwnTests:
    definition: str | Callable[..., object] | None = None
    script: DataScript | None = None
    leeway: Leeway | None = None
    path: Path | None = None  # of an operator in Python; one in C++ knows its folder
    options: Sequence[str] = ()  # all but --ops, as on a command line

    @classmethod
    def of(
        cls,
        definition: str | Callable[..., object] | None,
        data_script: str | os.PathLike[str] | None,
        rtol: object,
        atol: object,
        bad_share: object,
    ) -> "OwnTests":
        stated = _number("rtol", rtol), _number("atol", atol), _number("bad_share", bad_share, below=1) or 0
        leeway = Leeway(*stated, is_independent=definition is not None)
        named = {
            "definition": definition,
            "data-script": data_script,
            "rtol": rtol,
            "atol": atol,
            "bad-share": bad_share,
        }
        options = [word for name, value in named.items() if value is not None for word in (f"--{name}", str(value))]
        return cls(definition, DataScript.named(data_script) if data_script else None, leeway, options=options)

    def refuse_several(self, names: list[str]) -> None:
        if (self.definition or self.script) and len(names) != 1:
            raise BadInput(
                f"A definition or a data script is for one operator, but there are {len(names):,}. Give its own folder."
            )

    def write_files(self, folder: Path) -> None:
        """The script's, for a program that is about to read them."""
        for name, array in self.script.run().arrays.items() if self.script else ():
            if name.parts.count("..") <= 2 and not name.is_absolute():  # so that it stays in the scratch copy
                (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(to_npy(array) if path.suffix == ".npy" else array.tobytes())

    def applied(self, operator: Operator, watch: Watch) -> Operator:
        loaded_by = ("--ops", short_path(self.path or operator.folder or "."), *self.options)
        operator = operator.but(leeway=self.leeway or Leeway(), loaded_by=loaded_by)
        if self.definition:
            named = NamedDefinition(find_function(self.definition, watch), str(self.definition), operator)
            operator = operator.but(definition=named, attrs=named.attrs, undefined_attrs=named.untaken, sources=None)
        if self.definition or (operator.definition and any(item.inferred for item in operator.outputs)):
            operator = specified(operator)
        if self.script:
            watch([self.script.path])
            made = ScriptCase(operator, self.script.run(), self.script.path)
            operator = operator.but(examples=made, first_guesses=None, first_is_guess=None, golden_for=made.golden_for)
        return operator


def _number(name: str, given: object, below: float = float("inf")) -> float | None:
    if given is None:
        return None
    try:
        text = str(given).strip()
        number = parse.real(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except BadInput as error:
        raise BadInput(f"{name}: {error}", name) from None
    if not 0 <= number < below:
        raise BadInput(f"{name} is a number from 0{' up to 1, such as 0.001 or 0.1%' if below == 1 else ' up'}.", name)
    return number
