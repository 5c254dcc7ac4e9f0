"""One case as a single HTML file that opens offline."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from plotly.offline import get_plotlyjs

from tilescope.base import words
from tilescope.base.translation import language, tr
from tilescope.checks import Finding, Report
from tilescope.engine.running import Run
from tilescope.figures.heatmaps import Selection, per_core, per_tile
from tilescope.figures.matmul import roofline, strips
from tilescope.figures.tensors import run_pictures
from tilescope.figures.ub import ub_bar
from tilescope.figures.wire import to_json
from tilescope.formats import links
from tilescope.host.planning import Plan
from tilescope.values.inputs import Inputs, illustrative_kind
from tilescope.views import describe
from tilescope.views.grid import Grid
from tilescope.views.lines import SourceLine
from tilescope.views.matmul import pictured
from tilescope.views.stepping import selection_text

_HERE = Path(__file__).parent


class Shown(NamedTuple):
    """What Explore has selected and zoomed to, and the parameters of its address that say so."""

    selected: Selection | None = None
    window: tuple[range | None, range | None] = (None, None)  # of the per-tile map
    line: SourceLine | None = None
    params: Sequence[tuple[str, str]] = ()


def report_html(
    plan: Plan,
    *,
    inputs: Inputs | None = None,
    grid: Grid | None = None,
    finding: Finding | None = None,
    shown: Shown | None = None,
) -> str:
    """The plan's pictures, findings, decisions and tiling data. The app passes the values and view on its screen."""
    case, schedule, shown = plan.case, plan.schedule, shown or Shown()
    inputs = inputs or Inputs(case, illustrative_kind(case))
    grid = grid or Grid(case, tensor=pictured(schedule, schedule.lead.tensor))
    run = Run(plan, inputs)
    report = run.report
    finding = finding or describe.worst(report)
    marked: dict[str, Any] = {"finding": finding, "selected": shown.selected, "line": shown.line}
    maps = [
        per_core(plan, view=grid.view, tensor=grid.tensor, **marked),
        per_tile(plan, cores=shown.window[0], tiles=shown.window[1], **marked),
    ]
    cores = words.count(case.cores, "core")
    budget = tr("{chip}: {cores} and {size:,} B of UB.", chip=case.chip.name, cores=cores, size=case.ub_bytes)
    view = [(f"view.{name}", value) for name, value in shown.params]
    pages = jinja2.Environment(loader=jinja2.FileSystemLoader(_HERE), autoescape=True, undefined=jinja2.StrictUndefined)
    return pages.get_template("report.html").render(
        plan=plan,
        plotly=get_plotlyjs(),
        fitting=(_HERE / "fit.js").read_text("utf-8"),
        tr=tr,
        language=language(),
        summary=tr(words.clauses(describe.summary(plan), describe.verdict(report))) + tr("."),
        selection=selection_text(plan, *shown.selected) if shown.selected else "",
        decisions=[[*map(tr, decision)] for decision in plan.decisions],
        platform=tr(words.sentences(budget, describe.cube_cores(plan), case.what_if)),
        key_figures=describe.key_figures(plan),
        maps=[*map(to_json, maps)],
        ub_bar=to_json(ub_bar(plan)),
        matmul=[to_json(strips(plan, selected=shown.selected)), to_json(roofline(plan, height=380))]
        if schedule.multiplies
        else [],
        findings=_findings(report),
        output=[run.skipped] if run.skipped else [_values_used(inputs), describe.output_verdict(run, report)[1]],
        pictures=[] if run.skipped else [*map(to_json, _pictures(run, grid, finding))],
        fields=_fields(plan),
        link=links.link(case, plan.edit),
        address="/?" + links.to_query(links.to_params(case, plan.edit) + view),
    )


def _pictures(run: Run, grid: Grid, finding: Finding | None) -> list[Any]:
    case = run.plan.case
    pictures: dict[str, Any] = {}
    for name in case.output_shapes:
        drawn = run_pictures(run, grid.like(case, case.tensors[name]), finding)
        pictures |= {f"{key} of {name}" if key == "difference" else key: figure for key, figure in drawn.items()}
    return list(pictures.values())


def _values_used(inputs: Inputs) -> str:
    seed = tr(", seed {seed}", seed=inputs.seed) if inputs.kind == "random" else ""
    made = [name for name in inputs.case.inputs if name not in inputs.given]
    kinds = [(list(inputs.given), tr("uploaded")), (made, tr(inputs.kind) + seed)]
    return " ".join(
        tr("Values of {names}: {kind}.", names=words.listed(names), kind=kind) for names, kind in kinds if names
    )


def _findings(report: Report) -> list[Sequence[str]]:
    found = [
        (tr(one.severity), f"{describe.title(one)} ({one.name})", one.message, tr(one.where), describe.advice(one))
        for one in report.findings
    ]
    return [*found, *((tr("not checked"), name, reason, "", "") for name, reason in report.unchecked.items())]


def _fields(plan: Plan) -> list[Sequence[str]]:
    return [
        (
            tr("{field} (edited)", field=row["field"]) if row["field"] in plan.edit else row["field"],
            row["value"].replace(",", ", "),
            row["meaning"],
        )
        for row in describe.field_rows(plan)
    ]
