"""A plan in plain words, for the app, the command line and reports alike."""

from contextlib import suppress

import numpy as np

from tilescope.base import parse, words
from tilescope.base.errors import Rejected
from tilescope.checks import Report
from tilescope.engine.running import Run
from tilescope.host.planning import Plan
from tilescope.verify.tolerance import tolerance_of

_NO_FIGURE = "n/a"
_VALUES_AT_FAULT = (
    "The plan is sound on the probe values: on these, the kernel's arithmetic itself departs from the definition."
)


def summary(plan: Plan) -> str:
    """One sentence, with no full stop, so that a verdict can follow."""
    stats = plan.stats
    opening = f"{plan.case.operator.label}, key {plan.tiling_key} ({plan.mode}){', edited' if plan.edit else ''}"
    if not stats.cores_used:
        return f"{opening}: no core has anything to do"
    cores = (
        f"{stats.cores_used:,} of {words.count(plan.case.cores, 'core')} {'runs' if stats.cores_used == 1 else 'run'}"
    )
    if stats.blocks_used > stats.cores_used:
        cores += f" {stats.blocks_used:,} blocks in turn, with"
    tiles = (
        f"{words.count(stats.tiles, 'tile')} of "
        f"{'up to ' if stats.tails else ''}{words.count(stats.largest_tile, 'element')}"
    )
    tails = f", {stats.tails:,} of them {'a tail' if stats.tails == 1 else 'tails'}" if stats.tails else ""
    return f"{opening}: {cores} {tiles}{tails}"


def key_figures(plan: Plan) -> dict[str, str]:
    stats = plan.stats
    about = "about " if stats.estimated else ""
    return {
        "Cores used": f"{stats.cores_used:,} of {plan.case.cores:,}",
        "Balance": about + words.percent(stats.balance) if stats.largest_tile else _NO_FIGURE,
        "UB filled": about + words.percent(stats.ub_fill),
        "Median transfer": about + words.size(stats.median_transfer_bytes) if stats.transfers else _NO_FIGURE,
        "Transfers": about + words.large(stats.transfers),
    }


def field_rows(plan: Plan) -> list[dict[str, str]]:
    """The tiling data: each field's name, value and meaning."""
    rows = [
        (
            "block_dim",
            plan.block_dim,
            "Blocks launched; past the number of cores they take turns. Not part of the struct.",
        )
    ]
    rows += [(item.name, plan.tiling[item.name], item.help) for item in plan.fields if item.name in plan.tiling]
    return [{"field": name, "value": parse.as_text(value), "meaning": meaning} for name, value, meaning in rows]


def is_unread(plan: Plan, field: str) -> bool:
    """Whether this plan's kernel is known not to depend on a field."""
    with suppress(Rejected):
        return field != "block_dim" and not plan.is_recorded and not plan.schedule.reads_field(field)
    return False


def verdict(report: Report) -> str:
    wasteful = [words.spoken(name) for name in dict.fromkeys(one.name for one in report.of("warning"))]
    return report.verdict + (f", but {words.listed(wasteful[:2])}" if wasteful and not report.of("error") else "")


def output_word(report: Report) -> str:
    if "wrong_output" in report.faults:
        return "wrong"
    return (
        "not checked"
        if "wrong_output" in report.unchecked
        else "right, but unsafe"
        if report.of("error")
        else "correct"
    )


def output_verdict(run: Run, report: Report) -> tuple[bool, str]:
    """Whether a run's output is right, and a sentence that tells the plan's faults from the values' own effects."""
    if run.plan.case.operator.definition is None:
        return False, "The output is unchecked, as the operator has no definition."
    differing = sum(int(np.count_nonzero(differs)) for differs in run.differences.values())
    total = sum(differs.size for differs in run.differences.values())
    wrong = next((finding for finding in report.of("error") if finding.name == "wrong_output"), None)
    if differing:
        differ = "differs" if differing == 1 else "differ"
        cause = _why_it_differs(report)
        return False, f"{differing:,} of {words.count(total, 'element')} {differ} from the definition. {cause}"
    if wrong:
        return False, f"These values happen to match the definition, but the plan is wrong for others: {wrong.message}"
    if not total:
        return True, "The output is empty, as the definition's is."
    tolerances = [tolerance_of(run.plan.case, name) for name in run.differences]
    inexact = (run.outputs[name] != run.expected_outputs[name] for name in run.differences)
    within = ", within its tolerance" if any(one.stated for one in tolerances) else ""
    if not within and any(one.relative for one in tolerances) and any(map(np.any, inexact)):
        within = ", but for rounding"
    where = "its one element" if total == 1 else f"all {total:,} elements"
    equal = f"The output equals the definition in {where}{within}."
    if report.of("error"):
        return False, f"{equal} But the plan has errors that these values cannot show: {report.verdict}."
    return True, equal


def _why_it_differs(report: Report) -> str:
    if report.of("error"):
        return "The findings say why."
    if "wrong_output" in report.unchecked:
        return f"The verdict does not cover this. {report.unchecked['wrong_output']}"
    return _VALUES_AT_FAULT
