"""Above the maps: what Tilescope is, the plan in a sentence, its key figures and its verdict."""

import jinja2
import streamlit as st

from pages.explore_tabs import values
from pages.explore_tabs.focus import Focus, view
from pages.parts import frame
from pages.parts.frame import plain
from tilescope.base import memory_gate
from tilescope.base.errors import OperatorError, Rejected
from tilescope.base.translation import language, phrase, speaking, tr
from tilescope.checks import Report
from tilescope.figures.report import Shown, report_html
from tilescope.lessons.glossary import term
from tilescope.model.finding_kinds import STOPPING_FAULTS
from tilescope.views import describe

_FIGURE_HELP = {
    "Cores used": ("core", phrase("Those that have any work.")),
    "Cube cores used": ("Cube", phrase("Those that have any work.")),
    "L0C filled": ("L0", phrase("This is the share of L0C that the average block's sums take.")),
    "Balance": ("balance", ""),
    "UB filled": ("UB", phrase("This is the share of the budget that the average tile keeps busy.")),
    "Median transfer": ("transfer", phrase("Half of them are no larger than this.")),
    "Transfers": ("tile", phrase("Each of its loads and stores is a transfer.")),
}
_OUTPUT_HELP = phrase("Whether the simulated kernel gives the operator's definition. The Findings tab has the details.")
# One light element: a row of Streamlit's metrics would load a chart library of its own before the inputs could show.
_FIGURES = jinja2.Template(
    """<dl class="tilescope-figures">{% for figure in figures %}<div tabindex="0">
    <dt>{{ figure.name }}</dt><dd class="{{ figure.colour }}">{{ figure.value }}</dd>
    <dd role="tooltip">{{ figure.about }}</dd></div>{% endfor %}</dl>""",
    autoescape=True,
)


def invite() -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="invitation"):
        st.markdown(tr("**Tilescope** shows how an Ascend NPU operator splits its work into cores and tiles."))
        if learn := st.session_state.get("pages", {}).get("learn"):
            st.page_link(learn, label=tr("New to tiling? Start with a lesson →"))


def refuse(error: Rejected | None, opening: str) -> None:
    frame.refuse(error, f"**{opening}**")
    if isinstance(error, OperatorError):
        st.caption(tr("Your case is kept. Mend the operator and save its file, and this page comes back."))


def _why_it_stopped(report: Report) -> str:
    """The maps of a kernel that stopped show next to nothing, and its author needs the message and the line."""
    stop = next((one for one in report.of("error") if one.name in STOPPING_FAULTS), None)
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
            self._problem = st.empty()
        with st.container(horizontal=True, vertical_alignment="bottom", key="figures"):
            self._figures = st.empty()
            self._button = st.empty()
        self._report_button()
        if report:
            self.conclude(report)
        else:
            self._draw(tr("checking the output…"), tr("checking…"))

    def conclude(self, report: Report, values_differ: bool = False) -> None:
        """The values on the screen may differ from the definition where those of the checks did not."""
        colour, verdict = describe.colour_of(report), describe.verdict(report)
        word = describe.output_word(report)
        if values_differ and not describe.worst(report):
            colour, word = "orange", tr("differs")
            verdict = tr("the output differs on these values")
        tone = "orange" if report.of("warning") and not describe.worst(report) else colour
        self._draw(f":{tone}[**{plain(verdict)}**]{tr('.')}", word, colour, _why_it_stopped(report))

    def fail(self, error: Rejected) -> None:
        self._draw(f":gray[**{tr('not checked')}**]{tr('.')}", tr("not checked"), "gray")
        self._button.empty()
        with self._problem.container(gap="xsmall"):
            refuse(error, tr("The checks could not run."))

    def _draw(self, verdict: str, word: str, colour: str = "", more: str = "") -> None:
        plan = self._seen.plan
        what_if = f" :gray[:small[{plain(plan.case.what_if)}]]" if plan.case.what_if else ""
        self._sentence.markdown(
            tr("**{summary}**; {verdict}", summary=plain(describe.summary(plan)), verdict=verdict) + what_if + more
        )
        figures = [
            {"name": tr(name), "value": value, "about": f"{term(_FIGURE_HELP[name][0])} {tr(_FIGURE_HELP[name][1])}"}
            for name, value in describe.key_figures(plan).items()
        ]
        figures.append({"name": tr("Output"), "value": word, "about": tr(_OUTPUT_HELP), "colour": colour})
        self._figures.html(_FIGURES.render(figures=figures))

    def _report_button(self) -> None:
        seen, spoken = self._seen, language()
        shown = Shown(seen.selected, seen.window, seen.line, view.params)
        inputs = values.current(seen.plan.case)

        def html() -> str:
            with speaking(spoken), memory_gate.admitted(seen.plan.elements_made()):
                return report_html(seen.plan, inputs=inputs, grid=seen.grid, finding=seen.finding, shown=shown)

        about = tr("What is on the screen, as one HTML file that opens offline.")
        self._button.download_button(
            tr("Report"), html, "tilescope-report.html", "text/html", help=about, on_click="ignore"
        )
