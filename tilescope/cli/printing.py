"""Outcomes as text for people."""

from collections.abc import Iterator
from contextlib import suppress

from tilescope.base import words
from tilescope.base.errors import OperatorError, TooLarge
from tilescope.cost import CAVEAT
from tilescope.engine.running import Run
from tilescope.formats.links import link
from tilescope.formats.records import Attempt
from tilescope.host.planning import Plan
from tilescope.model.case import Case
from tilescope.search.advice.suggesting import Advice
from tilescope.views import describe


def one_line(outcome: Attempt) -> str:
    record, plan = outcome.record, outcome.plan
    parts = [] if record["id"] is None else [str(record["id"])]
    if plan:
        parts += [str(plan.case), f"key {plan.tiling_key} ({plan.mode}), {words.count(plan.block_dim, 'block')}"]
    if outcome.run:
        warnings = [finding.name for finding in outcome.run.report.of("warning")]
        parts.append(
            outcome.run.report.verdict + (f"; warnings: {words.listed(dict.fromkeys(warnings))}" if warnings else "")
        )
    parts += [f"{key}: {record[key]}" for key in ("rejected", "skipped", "note") if key in record]
    return words.printable(" | ".join(parts))


def in_full(outcome: Attempt) -> str:
    lines = [*_plan_lines(outcome.plan)] if outcome.plan else []
    if outcome.run:
        lines += _run_lines(outcome.run)
    for core, listed in enumerate(outcome.record.get("kernel", {}).get("transfers", [])):
        lines += ["", f"Transfers of core {core} (kind, tensor, offset, bursts, burst length, stride)"]
        lines += ["  " + " ".join(map(str, transfer)) for transfer in listed]
    lines += [f"{key.title()}: {outcome.record[key]}" for key in ("rejected", "skipped") if key in outcome.record]
    return "\n".join(lines)


def advice_lines(advice: Advice) -> Iterator[str]:
    yield f"\nTime: {advice.time}, {advice.time.against_floor}. {CAVEAT}"
    yield advice.time.reason
    yield advice.summary
    for suggestion in advice.suggestions:
        yield f"  {suggestion} ({suggestion.verdict})"
        yield f"      {suggestion.asks}"
        yield from (f"      {line}" for line in suggestion.diff.splitlines())
        yield f"      {link(suggestion.case)}"


def case_lines(case: Case) -> Iterator[str]:
    yield f"{case} on {words.count(case.cores, 'core')} with {case.ub_bytes:,} B of UB"
    if case.what_if:
        yield case.what_if


def _plan_lines(plan: Plan) -> Iterator[str]:
    yield from case_lines(plan.case)
    try:
        with suppress(TooLarge):
            yield describe.summary(plan) + "."
            yield "; ".join(f"{name}: {value}" for name, value in describe.key_figures(plan).items())
    except OperatorError as error:
        if not plan.is_recorded:
            raise
        yield f"{words.count(plan.block_dim, 'block')}. No figures, since the kernel cannot run. {error.brief}"
    if plan.decisions:
        yield "\nWhy this plan"
    for question, numbers, answer in plan.decisions:
        yield f"  {question} {answer}" + (f" ({numbers})" if numbers else "")
    yield f"\nTiling data (key {plan.tiling_key}, workspace {plan.workspace_bytes:,} B)"
    for row in describe.field_rows(plan):
        name = row["field"]
        unread = describe.is_unread(plan, name)
        edited = f"  (edited{', but the kernel never reads it' if unread else ''})" if name in plan.edit else ""
        yield f"  {name:<23} {row['value']:<14} {row['meaning']}{edited}"


def _run_lines(run: Run) -> Iterator[str]:
    yield f"\nVerdict: {run.report.verdict}"
    for finding in run.findings:
        yield f"  {finding.severity} {finding.name}: {finding.message}"
        if finding.where:
            yield f"      first at {finding.where}"
        yield f"      {finding.advice}"
    for name, reason in run.unchecked.items():
        yield f"  unchecked {name}: {reason}"
