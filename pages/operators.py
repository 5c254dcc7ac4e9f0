"""Operators: every one that was loaded, with the verdict on its first case as that comes in."""

from collections import Counter
from typing import NamedTuple

import jinja2
import streamlit as st

import tilescope
from pages.explore_tabs import runs
from pages.parts import frame
from tilescope import Case, Rejected
from tilescope.base import words
from tilescope.base.errors import Lacking, TooLarge
from tilescope.base.translation import phrase, tr
from tilescope.checks import Report
from tilescope.model.case import examples
from tilescope.model.registry import Listed, find_operator, own_listing, watched
from tilescope.model.saves import Stamps, any_saved
from tilescope.views import describe

_GROUPS = {
    "red": ("✖", phrase("{number:,} with errors")),
    "violet": ("?", phrase("{number:,} in doubt")),
    "gray": ("○", phrase("{number:,} not fully checked")),
    "green": ("✓", phrase("{number:,} without faults")),
}
_TABLE = jinja2.Template(
    """<div class="tilescope-table whole"><table><thead><tr>{% for heading in headings %}<th>{{ heading }}</th>
    {% endfor %}</tr></thead><tbody>{% for row in rows %}<tr>
    <td class="broken"><a href="./?op={{ row.name | urlencode }}">{{ row.label }}</a></td>
    <td class="{{ row.colour }}">{{ row.verdict }}</td><td>{{ row.case }}</td><td>{{ row.detail }}</td>
    </tr>{% endfor %}</tbody></table></div>""",
    autoescape=True,
)


class _Outcome(NamedTuple):
    stamps: Stamps
    case: Case | None
    result: Report | Rejected

    @property
    def colour(self) -> str:
        if isinstance(self.result, Report):
            return describe.colour_of(self.result)
        return "gray" if isinstance(self.result, Lacking | TooLarge) else "red"


_outcomes: dict[str, _Outcome] = {}  # for every tab, so that a visit elsewhere loses nothing


def show() -> None:
    loaded = own_listing()
    known = {name: outcome for name, outcome in _outcomes.copy().items() if not any_saved(outcome.stamps)}
    st.subheader(tr("Your operators"), anchor=False)
    st.caption(tr("Each is checked on its first case only. Open one to see its maps, or hunt in it for other cases."))
    counts, status, table = st.empty(), st.container(), st.empty()
    headings = [tr("Operator"), tr("Verdict"), tr("Case"), tr("First finding")]
    for listed in [*(one for one in loaded if one.name not in known), None]:
        counts.markdown(_counts([known.get(one.name) for one in loaded]))
        table.html(_TABLE.render(headings=headings, rows=[_row(one, known.get(one.name), listed) for one in loaded]))
        if listed:
            with status, frame.working():
                known[listed.name] = _outcomes[listed.name] = _check(listed.name)
    if own_listing() != loaded:  # a save has renamed one
        st.rerun()


def _check(name: str) -> _Outcome:
    case = None
    try:
        case = next(iter(examples(find_operator(name)).values()))
        result: Report | Rejected = runs.report_of(tilescope.plan(case))
    except Rejected as problem:
        result = problem.with_traceback(None)
    return _Outcome(watched(name), case, result)


def _counts(outcomes: list[_Outcome | None]) -> str:
    colours = Counter(outcome.colour for outcome in outcomes if outcome)
    told = [tr("{done:,} of {total:,} checked", done=colours.total(), total=len(outcomes))]
    told += [
        f":{colour}[{sign} {tr(message, number=colours[colour])}]"
        for colour, (sign, message) in _GROUPS.items()
        if colours[colour]
    ]
    return f"**{' · '.join(told)}**"


def _row(listed: Listed, outcome: _Outcome | None, checking: Listed | None) -> dict[str, str]:
    row = {"name": listed.name, "label": listed.label}
    if outcome is None:
        return row | {"colour": "gray", "verdict": tr("checking…") if listed == checking else tr("waiting")}
    if isinstance(result := outcome.result, Report):
        first = describe.worst(result) or next(iter(result.of("warning")), None)
        verdict = describe.verdict(result)
        detail = words.sentences(first.message, first.source) if first else next(iter(result.unchecked.values()), "")
    else:
        verdict, detail = tr("not checked") if outcome.colour == "gray" else tr("does not run"), result.brief
    told = {"verdict": f"{_GROUPS[outcome.colour][0]} {verdict}", "case": str(outcome.case or ""), "detail": tr(detail)}
    return row | {"colour": outcome.colour} | told
