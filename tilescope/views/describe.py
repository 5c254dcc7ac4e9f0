"""A plan in plain words, for the app, the command line and reports alike."""

from contextlib import suppress

import numpy as np

from tilescope.base import parse, words
from tilescope.base.errors import Rejected
from tilescope.base.families import FAMILIES, Memory
from tilescope.base.translation import phrase, tr
from tilescope.checks import Finding, Report
from tilescope.engine.running import Run
from tilescope.host.planning import Plan
from tilescope.model.premises import Cause
from tilescope.verify.tolerance import tolerance_of


def summary(plan: Plan) -> str:
    """One sentence, with no full stop, so that a verdict can follow."""
    stats, named = plan.stats, {"operator": plan.case.operator.label, "key": plan.tiling_key, "mode": tr(plan.mode)}
    opening = tr("{operator}, key {key} ({mode})", **named)
    if plan.edit:
        opening = tr("{plan}, edited", plan=opening)
    if plan.schedule.was_run_in_part:
        told = {"blocks": words.count(plan.block_dim, "block"), "tiles": words.count(stats.tiles, "tile")}
        return tr("{plan}: a launch of {blocks}, of which only a part was run, with {tiles}", plan=opening, **told)
    if not stats.cores_used:
        return tr("{plan}: no core has anything to do", plan=opening)
    largest = words.count(stats.largest_tile, "element")
    size = tr("up to {elements}", elements=largest) if stats.tails else largest
    work = tr("{tiles} of {size}", tiles=words.count(stats.tiles, "tile"), size=size)
    if stats.tails == 1:
        work = tr("{tiles}, 1 of them a tail", tiles=work)
    elif stats.tails:
        work = tr("{tiles}, {tails:,} of them tails", tiles=work, tails=stats.tails)
    if stats.blocks_used > stats.cores_used:
        work = tr("{blocks:,} blocks in turn, with {tiles}", blocks=stats.blocks_used, tiles=work)
    if plan.schedule.mix.cube:
        return tr("{plan}: on {cores}, {work}", plan=opening, work=work, cores=words.listed(_kinds_used(plan)))
    parts = {"plan": opening, "cores": words.count(plan.case.cores, "core"), "work": work}
    if stats.cores_used == 1:
        return tr("{plan}: 1 of {cores} runs {work}", **parts)
    return tr("{plan}: {used:,} of {cores} run {work}", used=stats.cores_used, **parts)


def _kinds_used(plan: Plan) -> list[str]:
    case, cube, vector = plan.case, plan.stats.cube_cores_used, plan.stats.cores_used - plan.stats.cube_cores_used
    kinds = (
        (cube, words.count(case.cube_cores, "Cube core")),
        (vector, words.count(max(case.cores, vector), "vector core")),
    )
    return [tr("{used:,} of {offered}", used=used, offered=offered) for used, offered in kinds if used]


def cube_cores(plan: Plan) -> str:
    """The Cube cores and their memories, if the kernel runs on them."""
    case, family = plan.case, FAMILIES[plan.case.chip.family]
    if not plan.schedule.mix.cube:
        return ""
    sizes = [f"{one.name} {words.size(size)}" for one, size in family.whole_cube_memories.items() if one <= Memory.L0C]
    return tr(
        "With {vector_cores} come {cube_cores}, each with {memories}.",
        vector_cores=words.count(case.cores, "vector core"),
        cube_cores=words.count(case.cube_cores, "Cube core"),
        memories=words.listed(sizes),
    )


def key_figures(plan: Plan) -> dict[str, str]:
    """By their English names."""
    stats, is_partial = plan.stats, plan.schedule.was_run_in_part

    def figure(value: str, exists: int = True) -> str:
        return tr("n/a") if not exists else tr("about {value}", value=value) if stats.estimated else tr(value)

    def at_least(value: str) -> str:
        return tr("{value} or more", value=value)

    def share(used: int, cores: int) -> str:
        told = tr("{used:,} of {cores:,}", used=used, cores=cores)
        return at_least(f"{used:,}") if is_partial and used < cores else told

    transfers = words.large(stats.transfers)
    cores = {phrase("Cores used"): share(stats.cores_used, plan.case.cores)}
    filled = {phrase("UB filled"): figure(words.percent(stats.ub_fill))}
    if plan.schedule.multiplies:
        cores = {phrase("Cube cores used"): share(stats.cube_cores_used, plan.case.cube_cores)}
        filled = {phrase("L0C filled"): figure(words.percent(stats.l0c_fill))}
    return {
        **cores,
        phrase("Balance"): figure(words.percent(stats.balance), stats.largest_tile),
        **filled,
        phrase("Median transfer"): figure(words.size(stats.median_transfer_bytes), stats.transfers),
        phrase("Transfers"): at_least(transfers) if is_partial else figure(transfers),
    }


def field_rows(plan: Plan) -> list[dict[str, str]]:
    """The tiling data: each field's name, value and meaning."""
    rows = [
        (
            "block_dim",
            plan.block_dim,
            tr("Blocks launched; past the number of cores they take turns. Not part of the struct."),
        )
    ]
    rows += [(item.name, plan.tiling[item.name], tr(item.help)) for item in plan.fields if item.name in plan.tiling]
    return [{"field": name, "value": parse.as_text(value), "meaning": meaning} for name, value, meaning in rows]


def is_unread(plan: Plan, field: str) -> bool:
    """Whether this plan's kernel is known not to depend on a field."""
    with suppress(Rejected):
        return field != "block_dim" and not plan.is_recorded and not plan.schedule.reads_field(field)
    return False


def verdict(report: Report) -> str:
    wasteful = [words.spoken(name) for name in dict.fromkeys(one.name for one in report.of("warning"))]
    if not wasteful or report.of("error") or report.of("doubt"):
        return tr(report.verdict)
    return tr("{verdict}, but {warnings}", verdict=report.verdict, warnings=words.listed(wasteful[:2]))


def colour_of(report: Report) -> str:
    """Green only for what was wholly checked, and red only for an error."""
    if report.of("error"):
        return "red"
    return "violet" if report.of("doubt") else "gray" if report.unchecked else "green"


def worst(report: Report) -> Finding | None:
    """The finding to mark where none is chosen: the first error, or else the first doubt."""
    return next(iter(report.of("error") or report.of("doubt")), None)


def title(finding: Finding) -> str:
    """A doubt's does not state what is only suspected."""
    stated = tr(finding.kind.title)
    return tr("{title}?", title=stated) if finding.severity == "doubt" else stated


def advice(finding: Finding) -> str:
    """Advice that is a finding's own may have no translation, and then follows that of its kind."""
    usual, own = tr(finding.kind.advice), tr(finding.advice)
    return f"{usual} {own}" if own == finding.advice and usual != finding.kind.advice else own


def called_from(finding: Finding) -> str:
    return tr("Called from {callers}.", callers=" ← ".join(finding.callers)) if finding.callers else ""


def output_word(report: Report) -> str:
    if "wrong_output" in report.faults:
        return tr("wrong")
    if reason := report.unchecked.get("wrong_output"):
        return tr("unchecked") if reason.cause is Cause.NO_DEFINITION else tr("not checked")
    if report.of("doubt"):
        return tr("in doubt")
    return tr("right, but unsafe") if report.of("error") else tr("correct")


def output_verdict(run: Run, report: Report) -> tuple[bool, str]:
    """Whether a run's output is right, and a sentence that tells the plan's faults from the values' own effects."""
    if not run.has_expected:
        return False, tr("The output is unchecked, as the operator has no definition.")
    differing = sum(int(np.count_nonzero(differs)) for differs in run.differences.values())
    total = sum(differs.size for differs in run.differences.values())
    wrong = next((one for one in report.of("error") if one.name == "wrong_output"), None)
    if run.plan.case.operator.definition is None:
        if differing:
            return False, wrong.message if wrong else tr("The output differs from the golden values.")
        return not any(one.accuses for one in report.findings), tr("The output matches the golden values.")
    if differing:
        among = words.count(total, "element")
        differ = tr("{number:,} of {elements} differ from the definition.", number=differing, elements=among)
        if differing == 1:
            differ = tr("1 of {elements} differs from the definition.", elements=among)
        return False, tr(words.sentences(differ, _why_it_differs(report)))
    if wrong:
        told = tr("These values happen to match the definition, but the plan is wrong for others:")
        return False, f"{told} {wrong.message}"
    if not total:
        return True, tr("The output is empty, as the definition's is.")
    tolerances = [tolerance_of(run.plan.case, name) for name in run.differences]
    inexact = (run.outputs[name] != run.expected_outputs[name] for name in run.differences)
    within = tr(", within its tolerance") if any(one.stated for one in tolerances) else ""
    if not within and any(one.relative for one in tolerances) and any(map(np.any, inexact)):
        within = tr(", but for rounding")
    where = tr("its one element") if total == 1 else tr("all {number:,} elements", number=total)
    equal = tr("The output equals the definition in {elements}{within}.", elements=where, within=within)
    if report.of("error"):
        but = tr("But the plan has errors that these values cannot show: {verdict}.", verdict=report.verdict)
        return False, f"{equal} {but}"
    if report.of("doubt"):
        return False, f"{equal} {tr('But the findings hold a doubt.')}"
    return True, equal


def _why_it_differs(report: Report) -> str:
    if worst(report):
        return tr("The findings say why.")
    if "wrong_output" in report.unchecked:
        return f"{tr('The verdict does not cover this.')} {tr(report.unchecked['wrong_output'])}"
    return tr(
        "The plan is sound on the probe values: on these, the kernel's arithmetic itself departs from the definition."
    )
