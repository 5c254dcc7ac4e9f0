"""One case as a single HTML file that opens offline."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
from plotly.offline import get_plotlyjs

from tilescope.base import words
from tilescope.checks import Finding, Report
from tilescope.engine.running import Run
from tilescope.figures.heatmaps import per_core, per_tile
from tilescope.figures.tensors import run_pictures
from tilescope.figures.ub import ub_bar
from tilescope.figures.wire import to_json
from tilescope.formats import links
from tilescope.host.planning import Plan
from tilescope.values.inputs import Inputs, telling_kind
from tilescope.views import describe
from tilescope.views.grid import Grid

_HERE = Path(__file__).parent


def report_html(
    plan: Plan, *, inputs: Inputs | None = None, grid: Grid | None = None, finding: Finding | None = None
) -> str:
    """The plan's pictures, findings, decisions and tiling data. The app passes the values and view on its screen."""
    case, schedule = plan.case, plan.schedule
    inputs = inputs or Inputs(case, telling_kind(case))
    grid = grid or Grid(case, tensor=schedule.tensors[schedule.lead.tensor])
    run = Run(plan, inputs)
    report = run.report
    finding = finding or next(iter(report.of("error")), None)
    maps = [per_core(plan, view=grid.view, tensor=grid.tensor, finding=finding), per_tile(plan, finding=finding)]
    budget = f"{case.chip.name}: {words.count(case.cores, 'core')} and {case.ub_bytes:,} B of UB."
    pages = jinja2.Environment(loader=jinja2.FileSystemLoader(_HERE), autoescape=True, undefined=jinja2.StrictUndefined)
    return pages.get_template("report.html").render(
        plan=plan,
        plotly=get_plotlyjs(),
        fitting=(_HERE / "fit.js").read_text("utf-8"),
        summary=f"{describe.summary(plan)}; {describe.verdict(report)}.",
        platform=f"{budget} {case.what_if or ''}",
        key_figures=describe.key_figures(plan),
        maps=[*map(to_json, maps)],
        ub_bar=to_json(ub_bar(plan)),
        findings=_findings(report),
        output=[run.skipped] if run.skipped else [_values_used(inputs), describe.output_verdict(run, report)[1]],
        pictures=[] if run.skipped else [*map(to_json, _pictures(run, grid, finding))],
        fields=_fields(plan),
        link=links.link(case, plan.edit),
    )


def _pictures(run: Run, grid: Grid, finding: Finding | None) -> list[Any]:
    case = run.plan.case
    pictures: dict[str, Any] = {}
    for name in case.output_shapes:
        drawn = run_pictures(run, grid.like(case, case.tensors[name]), finding)
        pictures |= {f"{key} of {name}" if key == "difference" else key: figure for key, figure in drawn.items()}
    return list(pictures.values())


def _values_used(inputs: Inputs) -> str:
    seed = f", seed {inputs.seed}" if inputs.kind == "random" else ""
    made = [name for name in inputs.case.inputs if name not in inputs.given]
    kinds = [(list(inputs.given), "uploaded"), (made, f"{inputs.kind}{seed}")]
    return " ".join(f"Values of {words.listed(names)}: {kind}." for names, kind in kinds if names)


def _findings(report: Report) -> list[Sequence[str]]:
    found = [(one.severity, one.name, one.message, one.where, one.advice) for one in report.findings]
    return [*found, *(("not checked", name, reason, "", "") for name, reason in report.unchecked.items())]


def _fields(plan: Plan) -> list[Sequence[str]]:
    return [
        (
            f"{row['field']} (edited)" if row["field"] in plan.edit else row["field"],
            row["value"].replace(",", ", "),
            row["meaning"],
        )
        for row in describe.field_rows(plan)
    ]
