"""Explore's maps for a slider's position, while it is still held and the address has not changed."""

from typing import Any

from pages.explore_tabs import focus, maps
from pages.parts.binder import Params
from pages.parts.case_form import Form
from tilescope import Rejected
from tilescope.base.translation import LANGUAGES, speaking, tr
from tilescope.figures.wire import to_json
from tilescope.formats.drafts import Draft
from tilescope.views import describe


def preview(address: Params, name: str, value: str) -> dict[str, Any]:
    """The figures by their charts' names, and a sentence. A refusal has no figures."""
    asked = dict(address).get("page.language", "")
    with speaking(asked if asked in LANGUAGES else "en"):
        return _preview(address, name, value)


def _preview(address: Params, name: str, value: str) -> dict[str, Any]:
    case = [pair for pair in address if "." not in pair[0]]
    prefix = focus.view.prefix
    texts = {name.removeprefix(prefix): text for name, text in address if name.startswith(prefix)}
    form = Form.of(Draft.of(case).with_values({name: value}).params)
    try:
        if form.plan is None:
            raise form.error or Rejected(tr("There is no plan."))
        drawn = maps.pictures(focus.Focus(form.plan, focus.carried_over(form.plan, texts)))
    except Rejected as refusal:
        return {"figures": {}, "sentence": tr(str(refusal))}
    figures = {key: to_json(figure) for key, figure in drawn.items()}
    return {"figures": figures, "sentence": describe.summary(form.plan) + tr(".")}
