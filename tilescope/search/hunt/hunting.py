"""A seeded search for faults and waste, each kind shrunk to a minimal case."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tilescope.base import words
from tilescope.base.chips import Chip, find_chip
from tilescope.base.dtypes import dtype_name
from tilescope.base.errors import BadInput, NoCase
from tilescope.base.limits import SCHEDULED_ELEMENTS
from tilescope.model.case import Case, examples
from tilescope.model.declaration import Operator
from tilescope.model.registry import find_operator, is_built_in
from tilescope.search.hunt.bounds import Bounds, elements_of
from tilescope.search.hunt.candidates import Candidates
from tilescope.search.hunt.constants import ConstantHunter
from tilescope.search.hunt.finds import Find, Hunt
from tilescope.search.hunt.hunter import Hunter
from tilescope.search.hunt.starts import starts_of
from tilescope.search.options import whole_number

__all__ = ["Find", "Hunt", "hunt"]

TRIES, SECONDS, MAX_ELEMENTS = 600, 30, 2**22
MOST_TRIES, MOST_SECONDS = 10**6, 86_400
_HUGE_ELEMENTS = 2**34
Given = Case | Mapping[str, Any]


def hunt(
    op: str,
    *,
    start: Sequence[Given] | Given = (),
    soc: str | None = None,
    cores: int | str | None = None,
    ub_bytes: int | str | None = None,
    dtype: object = None,
    attrs: Mapping[str, Any] | None = None,
    vary: Sequence[str] | str = (),
    max_elements: int | str | None = None,
    max_axis: int | str | None = None,
    seed: int | str = 0,
    tries: int | str = TRIES,
    seconds: int | str = SECONDS,
    so_far: Callable[[Hunt], object] | None = None,
) -> Hunt:
    """Try cases like those in `start`, or else like the examples, until `tries` or `seconds` run out.

    `vary` names constants of its C++, which are then varied in the place of shapes, as a program's always are.
    `attrs` are held fixed. `so_far` is given what has been found whenever that grows, for a caller who may stop.
    """
    operator = find_operator(op)
    given = _given(operator, start)
    if max_elements is None:
        usual = MAX_ELEMENTS
        most = max([usual if is_built_in(operator) else _HUGE_ELEMENTS, *map(elements_of, given)])
    else:
        usual = most = whole_number("max_elements", max_elements, 1, SCHEDULED_ELEMENTS)
    longest = most if max_axis is None else whole_number("max_axis", max_axis, 1, SCHEDULED_ELEMENTS)
    platform = {"soc": soc, "cores": cores, "ub_bytes": ub_bytes}
    chip = find_chip(soc) if soc else given[0].chip if given else find_chip(operator.chip)
    bounds = Bounds(
        platform, _dtypes(operator, dtype, chip), _fixed(operator, given, attrs or {}), usual, most, longest
    )
    n_tries, n_seconds = whole_number("tries", tries, 1, MOST_TRIES), whole_number("seconds", seconds, 1, MOST_SECONDS)
    if vary or operator.is_program:
        first = next(iter(given or examples(operator).values()))
        stated = {name: value for name, value in (platform | {"dtype": dtype}).items() if value is not None}
        names = [
            operator.constants.named(name, operator.label).name for name in ([vary] if isinstance(vary, str) else vary)
        ]
        return ConstantHunter(first.stating(**stated, attrs=attrs), names, usual, n_tries, n_seconds).run(so_far)
    candidates = Candidates(starts_of(operator, bounds, given), bounds, whole_number("seed", seed, 0, 2**64 - 1))
    result = Hunter(candidates, n_tries, n_seconds, so_far).run()
    if not result.tries:
        cause = candidates.refusal or f"Even the smallest has a tensor of over {words.count(most, 'element')}."
        raise NoCase(f"{operator.label} has no case to try within these bounds. {cause}")
    return result


def _given(operator: Operator, start: Sequence[Given] | Given | None) -> list[Case]:
    several: Any = start if isinstance(start, list | tuple) else [] if start is None else [start]
    cases = [Case.from_dict({"op": operator.name, **one} if isinstance(one, Mapping) else one) for one in several]
    if others := [case.op for case in cases if case.op != operator.name]:
        raise BadInput(f"A hunt in {operator.name} cannot start from a case of {others[0]}.", "start")
    return cases


def _dtypes(operator: Operator, dtype: object, chip: Chip) -> list[str]:
    if dtype is None:
        return [name for name in operator.dtypes if not operator.dtypes_on or name in operator.dtypes_on(chip.family)]
    if (name := dtype_name(dtype)) not in operator.dtypes:
        raise BadInput(f"{operator.label} does not take {name}. It takes {words.listed(operator.dtypes, 'or')}.")
    return [name]


def _fixed(operator: Operator, given: Sequence[Case], attrs: Mapping[str, Any]) -> dict[str, Any]:
    """The attributes under their declared names. A case reads them, so that a mistake gets the usual message."""
    example = next(iter(given or examples(operator).values()))
    read = example.replace(attrs=example.attrs | dict(attrs)).attrs
    named = {str(name).strip().lower() for name in attrs}
    return {name: value for name, value in read.items() if name.lower() in named}
