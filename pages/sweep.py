"""Sweep: one or two things in a case are varied, and its modes, figures and cliffs are shown."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

import streamlit as st

import tilescope
from pages.parts import binder, case_form, downloads, first_run, frame
from pages.parts.chart import chart
from pages.parts.frame import plain
from pages.parts.results import remembered
from tilescope import Case, Rejected
from tilescope.base import words
from tilescope.base.translation import phrase, tr
from tilescope.cost import CAVEAT
from tilescope.figures.sweeps import curves, point_under, sweep_map
from tilescope.search.comparing import compare_link
from tilescope.search.measures import MEASURES, measured
from tilescope.search.sweep.spans import ValueRange, usual_range
from tilescope.search.sweep.sweeping import CURVE_POINTS, MAP_POINTS, MOST_POINTS, Sweep, influential_variables
from tilescope.search.variables import Variable, find_variable

_NAMES = ("x", "x_values", "y", "y_values", "points", "colour", "check", "x_at", "y_at")
_VALUES_HELP = phrase(
    "A range such as `1..2^20`, `1..4096 even`, `1..512 log` or `8..512 step 8`; or a list such as `1,2,4`."
)
_CLIFF_HELP = phrase(
    "A cliff is where the key changes, a fault or refusal begins or ends, or a figure worsens by a fifth, between "
    "neighbouring values. Faults come first, then refusals, then those that add most to the busiest core's work."
)
_CLIFFS_AT_FIRST = 8
_settings = binder.Section("sweep.")


def show() -> None:
    with st.sidebar:
        form = case_form.show(resumed=binder.resumed())
        first_run.wait_for_inputs()
    _settings.warn_of_unknown(_NAMES)
    if form.case is None:
        raise form.error or Rejected(tr("Give a case in the sidebar."))
    case = form.case
    st.markdown(tr("**Sweep of {case}** on {chip}", case=plain(case), chip=plain(case.chip.name)))
    options, colour = _controls(case)
    if form.edit:
        st.caption(tr("A sweep tiles each case afresh, so the edits are left out here."))
    with frame.working():
        swept = remembered("sweep", (repr(case), repr(options)), lambda: tilescope.sweep(case, **options))
        if len(swept.spans) == 1:
            _ = swept.cliffs  # the curves pass through them
    for span in swept.spans:
        if span.ambiguity:
            st.warning(plain(span.ambiguity))
    if all(point.rejected for point in swept.points):
        raise Rejected(tr("Every point is refused. The first: {cause}", cause=swept.points[0].rejected))
    figure = curves(swept) if len(swept.spans) == 1 else sweep_map(swept, colour or None)
    chart(figure, "sweep", on_click=lambda x, y: case_form.open_in_explore(point_under(swept, x, y).case))
    notes = [swept.summary, tr("Click a point to open it in Explore."), case.what_if or ""]
    if swept.detail != "modes":
        notes.append(tr("Time: {caveat}", caveat=tr(CAVEAT).lower()))
    st.caption(plain(words.sentences(*notes)))
    _cliffs(swept)
    _take_away(swept)


def _controls(case: Case) -> tuple[dict[str, Any], str]:
    """The arguments for the sweep, and the figure that colours a map."""
    known = {v.name: v for v in remembered("variables", repr(case), lambda: influential_variables(case))}
    _follow(case, known)
    labels = {name: tr(variable.label) for name, variable in known.items()}
    colour = check = ""
    with st.container(horizontal=True, vertical_alignment="bottom", key="sweep-controls"):
        about = tr("Sizes that must agree move together.")
        x = _settings.choice("x", tr("Vary"), labels, clears=["x_values"], help=about, width=220)
        vary = {x: _values(case, known[x], "x_values", tr("Values"))}
        if _settings["y"] == x:
            _settings.change(y=None, y_values=None)
        others = {"": tr("nothing: draw curves")} | {name: label for name, label in labels.items() if name != x}
        y = _settings.choice(
            "y", tr("And"), others, clears=["y_values"], help=tr("A second variable gives a map."), width=220
        )
        if y:
            vary[y] = _values(case, known[y], "y_values", tr("Its values"))
        about, usual = (
            tr("In each range. A map has at most {most:,} in all.", most=MOST_POINTS),
            MAP_POINTS if y else CURVE_POINTS,
        )
        points = _settings.text("points", tr("Points"), help=about, placeholder=str(usual), width=100)
        if y:
            colours = {"": tr("mode")} | {name: tr(MEASURES[name].label) for name in measured(_multiplies(case))}
            colour = _settings.choice("colour", tr("Colour by"), colours, help=tr("Figures take longer."), width=220)
            marks = {"": tr("refusals"), "faults": tr("refusals and faults")}
            check = _settings.choice("check", tr("Mark"), marks, help=tr("Faults take longest."), width=190)
    detail = check or ("figures" if colour else "modes")
    return {"vary": vary, "points": points or None, "detail": detail if y else None}, colour


def _multiplies(case: Case) -> bool:
    try:
        return remembered("multiplies", repr(case), lambda: tilescope.plan(case).schedule.multiplies)
    except Rejected:
        return False


def _follow(case: Case, known: Collection[str]) -> None:
    """A link may name a variable in any way that the command does. One that a new case lacks is let go."""
    another_operator, another_case = binder.moved("operator", case.op), binder.moved("case", case)
    for name in ("x", "y"):
        with suppress(Rejected):
            _settings.change(**{name: _settings[name] and find_variable(case, _settings[name]).name})
        if another_operator or (another_case and _settings[name] and _settings[name] not in known):
            _settings.change(**{name: None, f"{name}_values": None})


def _values(case: Case, variable: Variable, name: str, label: str) -> str:
    return _settings.text(name, label, help=tr(_VALUES_HELP), placeholder=usual_range(case, variable), width=190)


def _cliffs(swept: Sweep) -> None:
    with frame.working():
        st.markdown(f"**{plain(swept.cliff_summary)}**", help=tr(_CLIFF_HELP))
    rest = len(swept.cliffs) - _CLIFFS_AT_FIRST
    first, others = st.container(), st.expander(tr("{number} more", number=rest)) if rest > 0 else st.container()
    for number, cliff in enumerate(swept.cliffs, 1):
        with (
            first if number <= _CLIFFS_AT_FIRST else others,
            st.container(horizontal=True, wrap=False, vertical_alignment="center"),
        ):
            heading = f"**\\#{number} · {plain(cliff.place)}**: {plain(cliff.account)}"
            st.markdown(f"{heading}  \n:gray[{plain(cliff.cause)}]", width="stretch")
            side = plain(cliff.span.show(cliff.worse.values[cliff.variable]))
            case_form.explore_button(tr("Explore {side}", side=side), cliff.worse.case, key=str(number))
            st.link_button(tr("Compare"), compare_link(cliff.before.case, cliff.after.case), key=f"sides-{number}")


def _place(span: ValueRange, name: str) -> int:
    """Which of its values is chosen: the first, where the link's is not one of this sweep's."""
    shown = [*map(span.show, span.values)]
    chosen = _settings[name] if _settings[name] in shown else shown[0]
    if _settings[name]:
        _settings.change(**{name: chosen})
    return shown.index(_settings.choice(name, plain(tr(span.variable.label)), shown, width=200))


def _take_away(swept: Sweep) -> None:
    st.markdown(tr("**Any point, and the tables**"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        places = [_place(span, name) for span, name in zip(swept.spans, ("x_at", "y_at"), strict=False)]
        case_form.explore_button(tr("Open in Explore"), swept.at(*places).case)
    with st.container(horizontal=True):
        downloads.table(tr("Points as CSV"), "sweep", swept.rows)
        downloads.cases(tr("Points as JSON Lines"), "sweep", lambda: [point.to_dict() for point in swept.points])
        if swept.cliffs:
            downloads.table(tr("Cliffs as CSV"), "cliffs", swept.cliff_rows)
            downloads.cases(tr("Cliffs as JSON Lines"), "cliffs", lambda: [cliff.to_dict() for cliff in swept.cliffs])
