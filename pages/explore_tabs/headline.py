"""Above the maps: what Tilescope is, the plan in a sentence, its key figures and its verdict."""

from functools import partial

import jinja2
import streamlit as st

from pages.explore_tabs import runs, values
from pages.explore_tabs.focus import Focus
from pages.parts.frame import plain
from tilescope.checks import Report
from tilescope.figures.report import report_html
from tilescope.lessons.glossary import term
from tilescope.model.finding_kinds import STOPPING_FAULTS
from tilescope.views import describe

_FIGURE_HELP = {
    "Cores used": ("core", "Those that have any work."),
    "Balance": ("balance", ""),
    "UB filled": ("UB", "This is the share of the budget that the average tile keeps busy."),
    "Median transfer": ("transfer", "Half of them are no larger than this."),
    "Transfers": ("tile", "Each of its loads and stores is a transfer."),
}
_OUTPUT_HELP = "Whether the simulated kernel gives the operator's definition. The Findings tab has the details."
# One light element: a row of Streamlit's metrics would load a chart library of its own before the inputs could show.
_FIGURES = jinja2.Template(
    """<dl class="tilescope-figures">{% for figure in figures %}<div tabindex="0">
    <dt>{{ figure.name }}</dt><dd class="{{ figure.colour }}">{{ figure.value }}</dd>
    <dd role="tooltip">{{ figure.about }}</dd></div>{% endfor %}</dl>""",
    autoescape=True,
)


def invite() -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="invitation"):
        st.markdown("**Tilescope** shows how an Ascend NPU operator splits its work into cores and tiles.")
        if learn := st.session_state.get("pages", {}).get("learn"):
            st.page_link(learn, label="New to tiling? Start with a lesson →")


def _why_it_stopped(report: Report | None) -> str:
    """The maps of a kernel that stopped show next to nothing, and its author needs the message and the line."""
    stop = next((one for one in report.of("error") if one.name in STOPPING_FAULTS), None) if report else None
    if stop is None:
        return ""
    where = f"**{plain(stop.source)}**: " if stop.source else ""
    return f"  \n{where}{plain(stop.message)}"


class Headline:
    """Drawn at once, with places for the verdict, which takes longer."""

    def __init__(self, seen: Focus, report: Report | None) -> None:
        self._seen = seen
        with st.container(key="summary"):
            self._sentence = st.empty()
        with st.container(horizontal=True, vertical_alignment="bottom", key="figures"):
            self._figures = st.empty()
            self._report_button()
        self.conclude(report)

    def conclude(self, report: Report | None) -> None:
        plan = self._seen.plan
        verdict, word, colour = "checking the output…", "checking…", ""
        if report:
            colour = "red" if report.of("error") else "gray" if report.unchecked or report.of("doubt") else "green"
            tone = "orange" if report.of("warning") and not report.of("error") else colour
            word = describe.output_word(report) if plan.case.operator.definition or report.of("error") else "unchecked"
            verdict = f":{tone}[**{plain(describe.verdict(report))}**]."
        what_if = f" :gray[:small[{plain(plan.case.what_if)}]]" if plan.case.what_if else ""
        self._sentence.markdown(f"**{plain(describe.summary(plan))}**; {verdict}{what_if}{_why_it_stopped(report)}")
        figures = [
            {"name": name, "value": value, "about": f"{term(_FIGURE_HELP[name][0])} {_FIGURE_HELP[name][1]}"}
            for name, value in describe.key_figures(plan).items()
        ]
        figures.append({"name": "Output", "value": word, "about": _OUTPUT_HELP, "colour": colour})
        self._figures.html(_FIGURES.render(figures=figures))

    def _report_button(self) -> None:
        seen = self._seen
        inputs = values.current(seen.plan.case)
        html = partial(report_html, seen.plan, inputs=inputs, grid=seen.grid, finding=seen.finding)
        download = partial(runs.in_turn, seen.plan, html)
        about = "What is on the screen, as one HTML file that opens offline."
        st.download_button("Report", download, "tilescope-report.html", "text/html", help=about, on_click="ignore")
