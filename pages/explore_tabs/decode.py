"""In the Tiling data tab: pasted tiling data beside the plan, and the plan as a unit test's string."""

import streamlit as st

import tilescope
from pages.parts import binder, case_form, frame
from tilescope.base import parse, words
from tilescope.base.translation import tr
from tilescope.formats import structs
from tilescope.host.planning import Plan

_MARKED = "background-color: rgba(255, 170, 0, 0.25); font-weight: 600"


def show(plan: Plan) -> None:
    pasted, expected = st.columns(2, gap="medium")
    with pasted:
        kept = f"decode.{plan.case.op}"  # in the session, since a dump is too long for an address
        text = st.session_state.get(kept, "")
        st.text_area(
            tr("Paste tiling data"),
            text,
            **binder.bind(f"pasted-{plan.case.op}", text, lambda typed: st.session_state.update({kept: typed})),
            height=120,
            placeholder=tr("A unit test's words, the log's PrintTilingData lines, or a dump's hex bytes"),
        )
    with expected, frame.explained():
        st.caption(
            tr("This plan as a unit test's `expectTilingData`, for `expectTilingKey` {key}", key=plan.tiling_key)
        )
        st.code(structs.encode(plan), language=None, wrap_lines=True, height=110)
    if text.strip():
        with frame.explained():
            _show_decoded(structs.decode(plan.case.op, text), plan)


def _show_decoded(decoded: structs.Decoded, shown: Plan) -> None:
    import pandas as pd  # here, since it takes a second to load and the first screen does not need it

    own = tilescope.plan(shown.case)  # without edits, so that the differences stay while the pasted plan runs
    rows = decoded.beside(own)
    different = sum(row.differs for row in rows)
    verdict = (
        tr("differs from Tilescope's plan in {number} of {total} values", number=different, total=len(rows))
        if different
        else tr("equals Tilescope's plan")
    )
    st.markdown(tr("Read as {form}, this **{verdict}**.", form=tr(decoded.form), verdict=verdict))
    if different:
        _offer_run(decoded, own, shown)
    table = pd.DataFrame(
        {
            tr("Field"): row.field.name,
            tr("Pasted"): parse.as_text(row.pasted),
            "Tilescope": tr("not in this plan") if row.planned is None else parse.as_text(row.planned),
            tr("Differs"): tr("≠ yes") if row.differs else "",
            tr("Meaning"): tr(row.field.help),
        }
        for row in rows
    )
    marked = table.style.apply(lambda row: [_MARKED if row[tr("Differs")] else ""] * len(row), axis=1)
    st.dataframe(marked, hide_index=True, height="content", row_height=28)


def _offer_run(decoded: structs.Decoded, own: Plan, shown: Plan) -> None:
    try:
        edit = decoded.as_edit(own)
        pasted = tilescope.plan(own.case, edit)
    except tilescope.Rejected as refusal:
        st.warning(frame.plain(refusal))
        return
    if structs.encode(pasted) == structs.encode(shown) and pasted.block_dim == shown.block_dim:
        st.success(tr("The pasted plan is running: the pictures, output and findings now show it."))
        return
    st.button(tr("Run the pasted plan"), type="primary", on_click=case_form.set_edit, args=(edit,))
    unknown = [name for name in ("tiling_key", "block_dim") if getattr(decoded, name) is None]
    if unknown:
        st.caption(
            tr(
                "The text gives no {names}, so the run keeps this case's.",
                names=frame.plain(words.listed(unknown, "or")),
            )
        )
