"""From a case to its plan."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import index
from typing import Any

import numpy as np

from tilescope.base import limits, parse, words
from tilescope.base.arithmetic import Array
from tilescope.base.blame import MISTAKES, blamed, blaming, ending, place_of
from tilescope.base.errors import BadInput, Rejected, TooLarge
from tilescope.base.lazy import lazy
from tilescope.host import edits
from tilescope.host.widths import Overflow, narrowed
from tilescope.kernels.binding import bind
from tilescope.model.case import Case
from tilescope.model.declaration import Decision, Field, Tiling, Why
from tilescope.model.first_case import case_or_first
from tilescope.model.job import Job
from tilescope.model.matmul_plans import AssumedPlan
from tilescope.model.registry import is_built_in
from tilescope.model.tensors import Golden
from tilescope.schedule.protocol import Kernel, Schedule
from tilescope.schedule.stats import Stats, measure


@dataclass(frozen=True, eq=False)
class Plan:
    """What the host hands to the device, and why."""

    case: Case
    tiling_key: int
    block_dim: int
    workspace_bytes: int
    tiling: dict[str, Any]
    mode: str
    _why: Why = field(repr=False)
    edit: dict[str, Any] = field(default_factory=dict)
    overflows: Sequence[Overflow] = field(default=(), repr=False)
    data: Mapping[str, Array] = field(default_factory=dict, repr=False)  # that a recorded kernel is shown running on
    given: Sequence[str] = field(default=(), repr=False)  # the inputs in `data` that are the user's own
    golden: Golden | None = field(default=None, repr=False)
    assumed_plans: Sequence[AssumedPlan] = field(default=(), repr=False)  # of a matmul; this plan has the first

    @property
    def decisions(self) -> list[Decision]:
        return self._why.decisions

    def to_dict(self) -> dict[str, Any]:
        """The plan as records hold it."""
        names = ("tiling_key", "block_dim", "workspace_bytes", "tiling")
        return {name: parse.as_json(getattr(self, name)) for name in names}

    @lazy
    def kernel(self) -> Kernel:
        job = Job(self.case, self.tiling_key, self.block_dim, self.tiling, self.workspace_bytes, self.data)
        try:
            return bind(job)
        except Rejected:
            if not self.overflows:
                raise
        # A wrapped value has broken the kernel, which must not hide the finding that says so.
        return bind(replace(job, tiling=self.tiling | {one.field: one.meant for one in self.overflows}))

    @property
    def schedule(self) -> Schedule:
        return self.kernel.schedule

    def elements_made(self, limit: int = limits.SIMULATED_ELEMENTS) -> int:
        """What a run on values holds in all. Past the limit there is no such run."""
        return 0 if self.kernel.past_limit(limit) else sum(self.case.sizes.values())

    @property
    def is_recorded(self) -> bool:
        return self.case.operator.is_recorded

    @lazy
    def stats(self) -> Stats:
        """The key figures, counted from the schedule at the same cost for any size."""
        return measure(self.schedule)

    @property
    def fields(self) -> Sequence[Field]:
        """The tiling data's fields as declared, then any that the tiling sets without declaring them."""
        declared = self.case.operator.fields_of(self.tiling_key)
        names = {item.name for item in declared}
        with blaming(self.case.operator.tiling):
            return [*declared, *(_field_for(name, value) for name, value in self.tiling.items() if name not in names)]


def plan(case: Case | Mapping[str, Any] | str, edit: Mapping[str, Any] | None = None) -> Plan:
    """Tile a case as CANN would, then overwrite the fields named in `edit`. Raises Rejected."""
    case = case_or_first(case)
    _check_common_rules(case)
    why = Why()
    overflows: list[Overflow] = []
    try:
        if is_built_in(case.operator):  # the recorded cases vouch for those, and checking takes a quarter of the time
            tiling = case.operator.tiling(case, why)
        else:
            with ending(case.operator.tiling):
                tiling = case.operator.tiling(case, why)
            tiling = _checked(case, tiling)
            fields, overflows = narrowed(tiling.fields, case.operator.fields_of(tiling.key))
            tiling = tiling._replace(fields=fields)
    except Rejected:
        raise
    except MISTAKES as error:
        raise blamed(error, place_of(case.operator.tiling)) from error
    made = Plan(
        case,
        tiling.key,
        tiling.block_dim,
        tiling.workspace_bytes,
        tiling.fields,
        tiling.mode,
        why,
        {},
        overflows,
        assumed_plans=tiling.assumed_plans,
    )
    if case.operator.golden_for and (golden := case.operator.golden_for(case)):
        data = golden.inputs if made.is_recorded else {}
        made = replace(made, data=data, given=list(data), golden=golden)
    if own := case.operator.own_inputs:
        made = replace(made, data={name: own[name].reshape(case.inputs[name]) for name in own}, given=list(own))
    return _edited(made, edit) if edit else made


def _checked(case: Case, tiling: object) -> Tiling:
    """What a tiling function returned, in plain Python values. Here a mistake can still be put down to it."""
    if not isinstance(tiling, Tiling) or not isinstance(tiling.fields, Mapping):
        raise TypeError("a tiling function returns Tiling(block_dim, fields), with the fields in a dict")
    key, block_dim, workspace = index(tiling.key), index(tiling.block_dim), index(tiling.workspace_bytes)
    if block_dim < 1:
        raise ValueError(f"block_dim is {block_dim:,}, and a launch has at least 1 block")
    fields = {name: value if type(value) is int else _plain(name, value) for name, value in tiling.fields.items()}
    for item in case.operator.fields_of(key):
        if item.name not in fields and item.shown:
            raise ValueError(f"the field {item.name} is declared, but the tiling does not set it")
        if type(fields.get(item.name)) is float and "int" in (item.ctype or ""):
            raise TypeError(f"the field {item.name} is {item.ctype}, but is set to {fields[item.name]}; use // for /")
    return Tiling(block_dim, fields, key, str(tiling.mode), workspace, tiling.assumed_plans)


def _plain(name: str, value: object) -> Any:
    if isinstance(value, list | tuple | range):
        return [*value] if {*map(type, value)} <= {int} else [_plain(name, item) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        return _plain(name, value.tolist())
    if not isinstance(value, int | float):
        raise TypeError(f"the field {name} holds a {type(value).__name__}; tiling data is numbers and lists of them")
    return value


def _field_for(name: str, value: object) -> Field:
    if (array := np.asarray(value)).dtype.kind == "O":
        raise OverflowError(f"the field {name} does not fit in 64 bits")
    return Field(str(name), "", array.dtype.name, array.shape)


def _check_common_rules(case: Case) -> None:
    operator = case.operator
    if case.dtype not in operator.dtypes:
        accepted = words.listed(operator.dtypes, "or")
        raise Rejected(f"{operator.label} does not take {case.dtype}. It takes {accepted}.", "dtype")
    if case.cores == 0:
        raise Rejected("There are no cores. Give at least 1.", "cores")
    if case.dtypes:
        _ = case.own_dtypes
    for item in operator.inputs:
        if item.on_host and item.name in case.inputs and item.name not in case.values:
            raise BadInput(f"The tiling reads the values of {item.name}, so the case must state them.", item.name)
    for name, shape in (case.inputs | case.outputs if case.outputs else case.inputs).items():
        if shape and min(shape) < 0:
            raise Rejected(f"{name} has an axis of size {min(shape)}. Give its real size, 0 or more.", name)
    if operator.admit:
        operator.admit(case)
    for name, held in case.initial.items():
        if isinstance(source := case.initial_of(name), str) and case.sizes.get(source) != case.sizes.get(name):
            raise BadInput(f"{name} cannot start as {held}, which has another number of elements.", name)


def _edited(original: Plan, edit: Mapping[str, Any]) -> Plan:
    changes = edits.read_edit(edit, original.fields)
    tiling = original.tiling | {name: value for name, value in changes.items() if name != edits.BLOCK_DIM}
    block_dim = changes.get(edits.BLOCK_DIM, original.block_dim)
    overflows = [overflow for overflow in original.overflows if overflow.field not in changes]
    edited = replace(original, block_dim=block_dim, tiling=tiling, edit=changes, overflows=overflows)
    if edited.is_recorded:  # planning never runs a kernel, so what the edit breaks is a finding of the run
        return edited
    try:
        edits.check_runnable(edited.schedule)
    except TooLarge:
        if max(original.case.sizes.values()) <= limits.SCHEDULED_ELEMENTS:
            raise edits.refusal(changes, "it would move more than 2^60 bytes and, in effect, never end.") from None
    except Rejected as error:
        raise edits.refusal(changes, edits.cause_of(error)) from None
    return edited
