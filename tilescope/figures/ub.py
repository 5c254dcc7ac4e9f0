"""The Unified Buffer: how it is divided, and what it holds at one step."""

from html import escape
from typing import Any

import plotly.graph_objects as go

from tilescope.base import words
from tilescope.base.translation import phrase, tr
from tilescope.figures.cells import titled
from tilescope.figures.style import ACCENT, CATEGORIES, FAULT, NEUTRAL, WARNING, axis, heading, make_figure
from tilescope.host.planning import Plan
from tilescope.schedule.steps import Contents

_STATES = {
    phrase("data"): (ACCENT, ""),
    phrase("padding"): (WARNING, "x"),
    phrase("stale"): ("#8c8c8c", "/"),
    phrase("past the end"): (FAULT, "+"),
}
_LEAST_VISIBLE = 0.006  # of a bar


def _bar(name: str, **more: Any) -> dict[str, Any]:
    return {"type": "bar", "name": name, "orientation": "h", "hovertemplate": "%{hovertext}<extra></extra>", **more}


def ub_bar(plan: Plan, *, height: int = 84) -> go.Figure:
    """Each buffer at its address, against the budget. A pong half is hatched."""
    schedule, budget = plan.schedule, plan.case.ub_bytes
    used, names = schedule.ub_bytes_used, [buffer.name for buffer in schedule.buffers]
    parts = [
        (
            escape(slot.label),
            slot.address,
            slot.buffer.n_bytes,
            CATEGORIES[names.index(slot.buffer.name) % len(CATEGORIES)],
            "/" if slot.half % 2 else "",
        )
        for slot in schedule.slots
    ]
    labels, starts, sizes, colours, patterns = map(
        list, zip(*parts, (tr("free"), used, max(0, budget - used), NEUTRAL, ""), strict=True)
    )
    halves = "<br>" + tr("Ping and pong take turns: one is copied while the other is computed on.")
    bar = _bar(
        "buffers",
        y=[0] * len(labels),
        base=starts,
        x=sizes,
        text=labels,
        textposition="inside",
        insidetextanchor="middle",
        textangle=0,
        textfont={"color": ["white"] * len(parts) + ["#888"]},
        hovertext=[
            f"<b>{label}</b><br>{tr('{size:,} B from address {address:,}', size=n, address=at)}"
            + halves * label.endswith((" ping", " pong"))
            for label, at, n in zip(labels, starts, sizes, strict=True)
        ],
        marker={
            "color": colours,
            "line": {"color": "rgba(255,255,255,0.7)", "width": 1},
            "pattern": {"shape": patterns, "fillmode": "overlay", "fgopacity": 0.18},
        },
    )
    over = used > budget
    left = tr("{size:,} B too many", size=used - budget) if over else tr("{size:,} B free", size=budget - used)
    edge = {"type": "line", "x0": budget, "x1": budget, "yref": "paper", "y0": -0.1, "y1": 1.1}
    return make_figure(
        [bar],
        height,
        title=heading(
            tr("UB of each core: {used:,} B reserved of {budget:,} B; {left}", used=used, budget=budget, left=left)
        ),
        xaxis=axis(
            range=[0, max(used, budget, 1) * 1.003], tickformat=",d", ticksuffix=" B", fixedrange=True, automargin=False
        ),
        yaxis={"visible": False, "fixedrange": True},
        shapes=[edge | {"line": {"color": FAULT if over else "#888", "width": 3 if over else 2}}],
        bargap=0.05,
        margin={"l": 14, "r": 26, "t": 30, "b": 22, "pad": 0},
        uniformtext={"minsize": 10, "mode": "hide"},
    )


def ub_contents(slots: list[Contents]) -> go.Figure:
    """A bar for each slot, as long as the slot, whatever its size."""
    labels = [escape(slot.label) for slot in slots]
    empty = [f"{escape(slot.label)}: {slot.n_bytes:,} B" for slot in slots]
    traces = [_bar(tr("unused"), y=labels, x=[1] * len(slots), marker={"color": NEUTRAL}, hovertext=empty)]
    for state, (colour, pattern) in reversed(_STATES.items()):
        spans = [(slot, span) for slot in slots for span in slot.spans if span.state == state]
        traces.append(
            _bar(
                tr(state),
                y=[escape(slot.label) for slot, _ in spans],
                base=[min(1, span.start / max(1, slot.n_bytes)) for slot, span in spans],
                x=[
                    min(1, max(_LEAST_VISIBLE, (span.stop - span.start) / max(1, slot.n_bytes))) for slot, span in spans
                ],
                hovertext=[
                    tr("{state}: bytes {span}", state=state, span=words.span(span.start, span.stop))
                    for _, span in spans
                ],
                marker={"color": colour, "pattern": {"shape": pattern, "fillmode": "overlay", "fgopacity": 0.3}},
            )
        )
    notes = [
        {
            "name": "wraps",
            "text": escape(tr(slot.note)),
            "xref": "paper",
            "x": 0.52,
            "xanchor": "left",
            "y": row,
            "showarrow": False,
        }
        for row, slot in enumerate(slots)
    ]
    return make_figure(
        traces,
        90 + 24 * len(slots),
        **titled(tr("What each UB buffer holds"), ""),
        barmode="overlay",
        showlegend=True,
        legend={"orientation": "h", "y": 0, "yanchor": "top", "traceorder": "reversed"},
        xaxis={"visible": False, "fixedrange": True, "domain": [0, 0.5]},
        yaxis=axis(type="category", autorange="reversed", fixedrange=True, dtick=1, ticksuffix=" "),
        annotations=notes,
        meta={"note_rows": len(slots)},
    )
