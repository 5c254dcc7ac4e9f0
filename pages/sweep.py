"""Sweep: one or two things in a case are varied, and its modes, figures and cliffs are shown."""

from typing import Any

import streamlit as st

import tilescope
from pages.parts import address, case_form, clicks, downloads, frame
from pages.parts.frame import plain
from pages.parts.settings import Settings, remembered
from tilescope import Case, Rejected
from tilescope.cost import CAVEAT
from tilescope.figures.sweeps import curves, point_under, sweep_map
from tilescope.search.comparing import compare_link
from tilescope.search.measures import MEASURES
from tilescope.search.sweep.spans import usual_range
from tilescope.search.sweep.sweeping import CURVE_POINTS, MAP_POINTS, MOST_POINTS, Sweep, telling_variables
from tilescope.search.variables import Variable, find_variable

_DEFAULTS = dict.fromkeys(("x", "x_values", "y", "y_values", "points", "colour", "check"), "")
_VALUES_HELP = "A range such as `1..2^20`, `1..4096 even`, `1..512 log` or `8..512 step 8`; or a list such as `1,2,4`."
_CLIFF_HELP = (
    "A cliff is where the key changes, a fault or refusal begins or ends, or a figure worsens by a fifth, between "
    "neighbouring values. Faults come first, then refusals, then those that add most to the busiest core's work."
)
_CLIFFS_AT_FIRST = 8


def show() -> None:
    with st.sidebar:
        form = case_form.show()
    settings = Settings("sweep.", _DEFAULTS, dict(form.params).get("op", ""))
    options = _controls(form.case, settings) if form.case else None
    address.write({"": form.params, "sweep.": settings.params})
    if form.case is None or options is None:
        raise form.error or Rejected("Give a case in the sidebar.")
    case = form.case
    if form.edit:
        st.caption("A sweep tiles each case afresh, so the edits are left out here.")
    with frame.working():
        swept = remembered("sweep", (repr(case), repr(options)), lambda: tilescope.sweep(case, **options))
        if len(swept.spans) == 1:
            _ = swept.cliffs  # the curves pass through them
    if all(point.rejected for point in swept.points):
        raise Rejected(f"Every point is refused. The first: {swept.points[0].rejected}")
    if cell := clicks.clicked("sweep"):
        case_form.open_in_explore(point_under(swept, *cell).case)
    figure = curves(swept) if len(swept.spans) == 1 else sweep_map(swept, settings["colour"] or None)
    frame.chart(figure, "sweep")
    notes = [swept.summary, "Click a point to open it in Explore.", case.what_if or ""]
    st.caption(plain(" ".join(notes + [f"Time: {CAVEAT.lower()}"] * (swept.detail != "modes"))))
    _cliffs(swept)
    _take_away(swept)


def _controls(case: Case, settings: Settings) -> dict[str, Any]:
    """The arguments for the sweep."""
    known = {v.name: v for v in remembered("variables", repr(case), lambda: telling_variables(case))}
    labels = {name: variable.label for name, variable in known.items()}
    for name in ("x", "y"):
        settings.values[name] = _usual_name(case, settings[name])
    first, first_values, second, second_values, more = st.columns([5, 4, 5, 4, 3], vertical_alignment="bottom")
    with first:
        x = settings.choice("x", "Vary", labels, "Sizes that must agree move together.", clears="x_values")
    with first_values:
        vary = {x: _values(case, known[x], settings, "x_values", "Values")}
    with second:
        if settings["y"] == x:
            settings.values["y"] = ""
        others = {"": "nothing: draw curves"} | {name: label for name, label in labels.items() if name != x}
        y = settings.choice("y", "And", others, "A second variable gives a map.", clears="y_values")
    if y:
        with second_values:
            vary[y] = _values(case, known[y], settings, "y_values", "Its values")
    with more:
        usual = str(MAP_POINTS if y else CURVE_POINTS)
        points = settings.text("points", "Points", f"In each range. A map has at most {MOST_POINTS:,} in all.", usual)
    return {"vary": vary, "points": points or None, "detail": _map_detail(settings) if y else None}


def _usual_name(case: Case, name: str) -> str:
    """A link may name a variable in any way that the command does."""
    try:
        return name and find_variable(case, name).name
    except Rejected:
        return name


def _values(case: Case, variable: Variable, settings: Settings, name: str, label: str) -> str:
    return settings.text(name, label, _VALUES_HELP, usual_range(case, variable))


def _map_detail(settings: Settings) -> str:
    left, right, _ = st.columns([5, 4, 12])
    with left:
        colours = {"": "mode"} | {name: measure.label for name, measure in MEASURES.items()}
        colour = settings.choice("colour", "Colour by", colours, "Figures take longer than modes.")
    with right:
        check = settings.choice(
            "check", "Mark", {"": "refusals", "faults": "refusals and faults"}, "Faults take longest."
        )
    return check or ("figures" if colour else "modes")


def _cliffs(swept: Sweep) -> None:
    with frame.working():
        st.markdown(f"**{plain(swept.cliff_summary)}**", help=_CLIFF_HELP)
    rest = len(swept.cliffs) - _CLIFFS_AT_FIRST
    first, others = st.container(), st.expander(f"{rest} more") if rest > 0 else st.container()
    for number, cliff in enumerate(swept.cliffs, 1):
        with (
            first if number <= _CLIFFS_AT_FIRST else others,
            st.container(horizontal=True, wrap=False, vertical_alignment="center"),
        ):
            heading = f"**\\#{number} · {plain(cliff.place)}**: {plain('; '.join(cliff.changes))}"
            st.markdown(f"{heading}  \n:gray[{plain(cliff.cause)}]", width="stretch")
            side = plain(cliff.span.show(cliff.worse.values[cliff.variable]))
            if st.button(f"Explore {side}", key=f"cliff-{number}"):
                case_form.open_in_explore(cliff.worse.case)
            st.link_button("Compare", compare_link(cliff.before.case, cliff.after.case), key=f"sides-{number}")


def _take_away(swept: Sweep) -> None:
    st.markdown("**Any point, and the tables**")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        places = [
            st.selectbox(
                plain(span.variable.label),
                range(len(span.values)),
                format_func=[*map(span.show, span.values)].__getitem__,
                key=f"point-{span.variable.name}",
                width=200,
            )
            for span in swept.spans
        ]
        if st.button("Open in Explore"):
            case_form.open_in_explore(swept.at(*places).case)
    with st.container(horizontal=True):
        downloads.table("Points as CSV", "sweep", swept.rows)
        downloads.cases("Points as JSON Lines", "sweep", lambda: [point.to_dict() for point in swept.points])
        if swept.cliffs:
            downloads.table("Cliffs as CSV", "cliffs", swept.cliff_rows)
            downloads.cases("Cliffs as JSON Lines", "cliffs", lambda: [cliff.to_dict() for cliff in swept.cliffs])
