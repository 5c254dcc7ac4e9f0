"""One case as a single HTML file that opens offline."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import Any

import plotly.io
from plotly.offline import get_plotlyjs

from tilescope.base import words
from tilescope.checks import Report
from tilescope.engine.running import run
from tilescope.figures.heatmaps import per_core, per_tile
from tilescope.figures.tensors import run_pictures
from tilescope.figures.ub import ub_bar
from tilescope.formats import links
from tilescope.host.planning import Plan
from tilescope.views import describe
from tilescope.views.grid import Grid

_STYLE = """
body {font: 15px/1.45 system-ui, sans-serif; color: #222; background: white;
      max-width: 76rem; margin: 2rem auto; padding: 0 1rem}
h1 {font-size: 1.4rem} h2 {font-size: 1.1rem; margin-top: 2rem} table {border-collapse: collapse; width: 100%}
td, th {text-align: left; padding: .3rem .8rem .3rem 0; border-bottom: 1px solid #ddd; vertical-align: top}
td {overflow-wrap: break-word; max-width: 30rem} code {overflow-wrap: anywhere} footer {margin-top: 2rem; color: #666}
.row {display: grid; grid-template-columns: repeat(auto-fit, minmax(22rem, 1fr)); gap: 1rem}
"""
_POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
_FOOTER = (
    "Made by Tilescope, which is independent of Huawei. Its built-in plans and transfers match CANN's source "
    "run on a CPU; nothing here ran on an NPU."
)


def report_html(plan: Plan) -> str:
    """The plan's pictures, findings, decisions and tiling data, with Plotly's script inside."""
    head = f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    head += f"<title>{escape(str(plan.case))}</title><style>{_STYLE}</style><script>{get_plotlyjs()}</script>"
    return f'<!doctype html><html lang="en"><head>{head}</head><body>{"".join(_body(plan))}</body></html>'


def _body(plan: Plan) -> Iterator[str]:
    case, result = plan.case, run(plan)
    report = result.report
    worst = next(iter(report.of("error")), None)
    yield f"<h1>{escape(str(case))}</h1>"
    yield _paragraph(f"{describe.summary(plan)}; {describe.verdict(report)}.")
    yield _paragraph(
        f"{case.chip.name}: {words.count(case.cores, 'core')} and {case.ub_bytes:,} B of UB. {case.what_if or ''}"
    )
    figures = describe.key_figures(plan)
    yield _table(figures, [list(figures.values())])
    yield "<br>" + _row([per_core(plan, finding=worst), per_tile(plan, finding=worst)]) + _row([ub_bar(plan)])
    yield "<h2>Findings</h2>" + _findings(report)
    yield "<h2>Output</h2>"
    if result.skipped:
        yield _paragraph(result.skipped)
    else:
        yield _paragraph(describe.output_verdict(result, report)[1]) + _row(run_pictures(result, Grid(case)).values())
    yield "<h2>Why this plan</h2>" + _table(("The tiling asks", "With these numbers", "Answer"), plan.decisions)
    fields = [
        (row["field"] + " (edited)" * (row["field"] in plan.edit), row["value"].replace(",", ", "), row["meaning"])
        for row in describe.field_rows(plan)
    ]
    yield f"<h2>Tiling data, key {plan.tiling_key}</h2>" + _table(("Field", "Value", "Meaning"), fields)
    address = escape(links.link(case, plan.edit))
    yield f"<h2>To see it again</h2><p>Run <code>tilescope run '{address}'</code> or add it to the app's address.</p>"
    yield f"<footer>{escape(_FOOTER)}</footer>"


def _findings(report: Report) -> str:
    rows: list[Sequence[str]] = [
        (one.severity, one.name, one.message, one.where, one.advice) for one in report.findings
    ]
    rows += [("not checked", name, reason, "", "") for name, reason in report.unchecked.items()]
    return (
        _table(("Severity", "Finding", "What happens", "First at", "What to try"), rows)
        if rows
        else _paragraph("None.")
    )


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _table(header: Iterable[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["".join(f"<th>{escape(name)}</th>" for name in header)]
    lines += ["".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows]
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def _row(figures: Iterable[Any]) -> str:
    config = {"displaylogo": False, "modeBarButtons": [["toImage"]], "responsive": True}
    charts = []
    for figure in figures:
        # The default template is the app's in a server, and its colours mean nothing outside one.
        drawn = figure.to_dict()
        drawn["layout"] |= {"template": {}, "dragmode": False}
        charts.append(plotly.io.to_html(drawn, config, full_html=False, include_plotlyjs=False, validate=False))
    return f'<div class="row">{"".join(charts)}</div>'
