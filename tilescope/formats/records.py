"""The JSON records that the plan and run commands print, one for each case."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tilescope.base import limits, parse
from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import is_float
from tilescope.base.errors import Rejected
from tilescope.engine.evaluation import Depth, Evaluation, evaluate
from tilescope.engine.running import Run
from tilescope.host.planning import Plan
from tilescope.model.case import Case
from tilescope.model.diagnostics import ExitStatus
from tilescope.model.status import Outcome, exit_status, row_status


@dataclass(frozen=True)
class Entry:
    """One row of a case file, or the one case of a command line. `case` is not yet validated."""

    id: Any = None
    case: Case | Mapping[str, Any] | None = None
    edit: Any = None
    data: Any = None
    expect: Any = None  # the right values of some outputs
    skipped: str | None = None  # not ours to attempt
    rejected: str | None = None  # ours, but unreadable
    error: Rejected | None = None  # behind `rejected`, such as an operator that does not build
    note: str | None = None  # how the case differs from what the row says
    measured_blocks: int | None = None  # by a profiler
    measured_us: float | None = None
    other_code: str | None = None  # why the launch that was measured may not have run our tiling
    meant: str | None = None  # the operator for which a skipped row's may be a typo
    repeats: int = 1  # launches that the row stands for
    rows: int = 1  # of another file, which a survey folded into this one
    ids: tuple[Any, ...] = ()  # of those rows
    other_cores: bool | None = None  # whether the launch had other cores than the case, once a survey has judged so
    ignored: tuple[str, ...] = ()  # the columns or keys that were not used
    lacks_dtype: bool = False
    is_hidden: bool = False  # it stands for a worksheet that is

    @property
    def outcome(self) -> Outcome:
        """Of a row that gave no case."""
        return (self.error or ExitStatus.FAILED) if self.rejected else None

    def excuse_for(self, result: Evaluation) -> str | None:
        """A launch that ran other code is not to blame for a fault or a refusal of ours."""
        if self.other_code and result.problem and not result.too_large:
            return f"{self.other_code} Ours refuses the case: {result.problem}"
        if self.other_code and result.report and result.report.of("error"):
            return f"{self.other_code} Ours would have {result.report.verdict}, which says nothing of this launch."
        return None


@dataclass(frozen=True)
class Attempt:
    record: dict[str, Any]
    plan: Plan | None = None
    run: Run | None = None
    error: Rejected | None = None
    status: ExitStatus | None = None  # None if it was skipped


def attempt(entry: Entry, *, run_kernel: bool = False, with_transfers: bool = False) -> Attempt:
    record: dict[str, Any] = {
        "id": entry.id,
        "case": entry.case.to_dict() if isinstance(entry.case, Case) else entry.case,
    }
    record |= {"note": entry.note} if entry.note else {}
    if entry.skipped or entry.rejected:
        why = {"skipped": entry.skipped} if entry.skipped else {"rejected": entry.rejected}
        return Attempt(record | why, status=row_status(entry.outcome))
    depth: Depth = "findings" if run_kernel else "plan"
    result = evaluate(entry.case or {}, entry.edit, depth, data=entry.data, expect=entry.expect)
    if result.case:
        record |= case_keys(result.case, result.plan.edit if result.plan and result.plan.edit else entry.edit)
    if excuse := entry.excuse_for(result):
        return Attempt(
            record | ({"plan": result.plan.to_dict()} if result.plan else {}) | {"skipped": excuse}, result.plan
        )
    status = row_status(result.problem or result.report or ExitStatus.PASSED)
    if result.problem and not result.too_large:
        return Attempt(record | {"rejected": str(result.problem)}, error=result.problem, status=status)
    record |= {"plan": result.plan.to_dict()} if result.plan else {}
    if result.problem:
        return Attempt(record | {"skipped": str(result.problem)}, result.plan, status=status)
    record |= _run_keys(result.run, entry.data is not None, with_transfers) if result.run else {}
    if result.run and result.run.skipped and (entry.data or entry.expect):  # so the values that were given went unused
        status = exit_status([status, ExitStatus.UNCHECKED])
    return Attempt(record, result.plan, result.run, status=status)


def case_keys(case: Case, edit: Any = None) -> dict[str, Any]:
    """What a record needs to load as this case again: the chip too, where the budget would suggest another."""
    extras = {"soc": case.soc, "edit": edit}
    return {"case": case.to_dict()} | {key: value for key, value in extras.items() if value}


def _run_keys(result: Run, with_values: bool, with_transfers: bool) -> dict[str, Any]:
    stats, schedule = result.plan.stats, result.plan.schedule
    kernel: dict[str, Any] = {
        "ub_bytes_used": stats.ub_bytes_used,
        "cores": np.column_stack(stats.traffic).tolist(),
        "faults": result.faults,
    }
    if pads := sum(found.amount for found in result.findings if found.name == "oversized_padding"):
        kernel["oversized_pads"] = pads
    kernel |= {"unchecked": sorted(result.unchecked)} if result.unchecked else {}
    kernel |= {"estimated": True} if stats.estimated else {}
    keys: dict[str, Any] = {"kernel": kernel, "findings": [finding.to_dict() for finding in result.findings]}
    keys |= {"silenced": [one.to_dict() for one in result.report.silenced]} if result.report.silenced else {}
    skipped = [result.skipped] if result.skipped else []
    if with_transfers and max(stats.transfers, stats.tiles) > limits.LISTED_TRANSFERS:
        skipped.append(f"There are {stats.transfers:,} transfers, and up to {limits.LISTED_TRANSFERS:,} are listed.")
    elif with_transfers:
        kernel["transfers"] = [
            [one.as_record() for one in schedule.transfers(core)] for core in range(schedule.launched_cores)
        ]
    if with_values and not result.skipped:
        outputs = {name: _as_list(output) for name, output in result.outputs.items()}
        keys["y"] = next(iter(outputs.values()))
        keys |= {} if list(outputs) == ["y"] else {"outputs": outputs}
    return keys | ({"skipped": " ".join(skipped)} if skipped else {})


def _as_list(output: Array) -> Any:
    flat = output.reshape(-1)
    return parse.as_json((flat.astype(np.float64) if is_float(flat.dtype) else flat).tolist())
