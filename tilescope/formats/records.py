"""The JSON records that the plan and run commands print, one for each case."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tilescope.base import limits, parse
from tilescope.base.dtypes import is_float
from tilescope.base.errors import Rejected, TooLarge
from tilescope.engine.running import Run, run
from tilescope.host.planning import Plan, plan
from tilescope.model.case import Case
from tilescope.schedule.listing import transfers


@dataclass(frozen=True)
class Entry:
    """One row of a case file, or the one case of a command line. `case` is not yet validated."""

    id: Any = None
    case: Case | Mapping[str, Any] | None = None
    edit: Any = None
    data: Any = None
    skipped: str | None = None  # not ours to attempt
    rejected: str | None = None  # ours, but unreadable
    note: str | None = None  # how the case differs from what the row says
    measured_blocks: int | None = None  # by a profiler
    measured_us: float | None = None


@dataclass(frozen=True)
class Outcome:
    record: dict[str, Any]
    plan: Plan | None = None
    run: Run | None = None
    error: Rejected | None = None

    @property
    def failed(self) -> bool:
        return "rejected" in self.record or bool(self.run and self.run.report.of("error"))


def attempt(entry: Entry, *, run_kernel: bool = False, with_transfers: bool = False) -> Outcome:
    record: dict[str, Any] = {
        "id": entry.id,
        "case": entry.case.to_dict() if isinstance(entry.case, Case) else entry.case,
    }
    record |= {"note": entry.note} if entry.note else {}
    if entry.skipped or entry.rejected:
        return Outcome(record | ({"skipped": entry.skipped} if entry.skipped else {"rejected": entry.rejected}))
    made = None
    try:
        case = Case.from_dict(entry.case or {})
        record |= {"case": case.to_dict()} | ({"soc": case.soc} if case.soc else {})
        record |= {"edit": entry.edit} if entry.edit else {}
        made = plan(case, entry.edit)
        record |= ({"edit": made.edit} if made.edit else {}) | {"plan": made.to_dict()}
        if not run_kernel:
            return Outcome(record, made)
        result = run(made, entry.data)
        return Outcome(record | _run_keys(result, entry.data is not None, with_transfers), made, result)
    except TooLarge as error:
        return Outcome(record | {"skipped": str(error)}, made)
    except Rejected as error:
        record.pop("plan", None)
        return Outcome(record | {"rejected": str(error)}, error=error)


def _run_keys(result: Run, with_values: bool, with_transfers: bool) -> dict[str, Any]:
    stats, schedule = result.plan.stats, result.plan.schedule
    kernel: dict[str, Any] = {
        "ub_bytes_used": stats.ub_bytes_used,
        "cores": stats.cores.tolist(),
        "faults": result.faults,
    }
    if pads := sum(found.amount for found in result.findings if found.name == "oversized_padding"):
        kernel["oversized_pads"] = pads
    kernel |= {"unchecked": sorted(result.unchecked)} if result.unchecked else {}
    kernel |= {"estimated": True} if stats.estimated else {}
    keys: dict[str, Any] = {"kernel": kernel, "findings": [finding.to_dict() for finding in result.findings]}
    skipped = [result.skipped] if result.skipped else []
    if with_transfers and max(stats.transfers, stats.tiles) > limits.LISTED_TRANSFERS:
        skipped.append(f"There are {stats.transfers:,} transfers, and up to {limits.LISTED_TRANSFERS:,} are listed.")
    elif with_transfers:
        kernel["transfers"] = [
            [one.as_record() for one in transfers(schedule, core)] for core in range(schedule.block_dim)
        ]
    if with_values and not result.skipped:
        flat = result.output.reshape(-1)
        keys["y"] = parse.as_json((flat.astype(np.float64) if is_float(flat.dtype) else flat).tolist())
    return keys | ({"skipped": " ".join(skipped)} if skipped else {})
