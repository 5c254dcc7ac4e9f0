"""The memories on the chip: how they are divided, and what they hold at one step."""

from html import escape
from typing import Any

import plotly.graph_objects as go

from tilescope.base import words
from tilescope.base.families import FAMILIES, Memory
from tilescope.base.translation import phrase, tr
from tilescope.figures.cells import titled
from tilescope.figures.style import ACCENT, CATEGORIES, FAULT, NEUTRAL, WARNING, axis, heading, make_figure
from tilescope.host.planning import Plan
from tilescope.schedule.protocol import Schedule
from tilescope.schedule.steps import Contents

_STATES = {
    phrase("data"): (ACCENT, ""),
    phrase("padding"): (WARNING, "x"),
    phrase("stale"): ("#8c8c8c", "/"),
    phrase("past the end"): (FAULT, "+"),
}
_NAMES = {Memory.BIAS: phrase("Bias table"), Memory.FIXPIPE: phrase("Fixpipe buffer")}
_LEAST_VISIBLE = 0.006  # of a bar


def _bar(name: str, **more: Any) -> dict[str, Any]:
    return {"type": "bar", "name": name, "orientation": "h", "hovertemplate": "%{hovertext}<extra></extra>", **more}


def _buffers(schedule: Schedule, memory: Memory, used: int, budget: int, row: int = 0, unit: int = 1) -> dict[str, Any]:
    """Each buffer at its address, in units of so many bytes. A pong half is hatched."""
    names = [buffer.name for buffer in schedule.buffers]
    parts = [
        (
            escape(slot.label),
            slot.address,
            slot.buffer.n_bytes,
            CATEGORIES[names.index(slot.buffer.name) % len(CATEGORIES)],
            "/" if slot.half % 2 else "",
            slot.buffer.depth,
        )
        for slot in schedule.slots_in(memory)
    ]
    labels, starts, sizes, colours, patterns, depths = map(
        list, zip(*parts, (tr("free"), used, max(0, budget - used), NEUTRAL, "", 1), strict=True)
    )
    halves = "<br>" + tr("Ping and pong take turns: one is copied while the other is computed on.")
    return _bar(
        "buffers",
        y=[row] * len(labels),
        base=starts if unit == 1 else [start / unit for start in starts],
        x=sizes if unit == 1 else [size / unit for size in sizes],
        text=labels,
        textposition="inside",
        insidetextanchor="middle",
        textangle=0,
        textfont={"color": ["white"] * len(parts) + ["#888"]},
        hovertext=[
            f"<b>{label}</b><br>{tr('{size:,} B from address {address:,}', size=n, address=at)}" + halves * (depth == 2)
            for label, at, n, depth in zip(labels, starts, sizes, depths, strict=True)
        ],
        marker={
            "color": colours,
            "line": {"color": "rgba(255,255,255,0.7)", "width": 1},
            "pattern": {"shape": patterns, "fillmode": "overlay", "fgopacity": 0.18},
        },
    )


def _memory_bars(plan: Plan, height: int | None) -> go.Figure:
    """Each memory has its own scale, since L1 is 500 times the bias table."""
    schedule = plan.schedule
    sizes = FAMILIES[plan.case.chip.family].whole_cube_memories
    sizes = {memory: size for memory, size in sizes.items() if memory <= Memory.L0C or schedule.slots_in(memory)}
    sizes[Memory.UB] = plan.case.ub_bytes
    used = {memory: schedule.bytes_used(memory) for memory in sizes}
    bars, edges, notes = [], [], []
    for row, (memory, size) in enumerate(sizes.items()):
        over, unit = used[memory] > size, max(used[memory], size, 1)
        bars.append(_buffers(schedule, memory, used[memory], size, row, unit))
        line = {"color": FAULT if over else "#888", "width": 3 if over else 2}
        edges.append(
            {"type": "line", "x0": size / unit, "x1": size / unit, "y0": row - 0.28, "y1": row + 0.28, "line": line}
        )
        told = tr("{used} of {size}", used=words.size(used[memory]), size=words.size(size))
        if over:
            told = tr(words.clauses(told, tr("{size:,} B too many", size=used[memory] - size)))
        place = {"x": 0, "y": row - 0.25, "xanchor": "left", "yanchor": "bottom", "borderpad": 0, "showarrow": False}
        font = {"size": 11} | ({"color": FAULT} if over else {})
        notes.append({"text": f"<b>{tr(_NAMES.get(memory, memory.name))}</b> {told}", "font": font, **place})
    return make_figure(
        bars,
        height or 55 + 42 * len(sizes),
        **titled(
            tr("The memories of each core"), tr("reserved bytes; UB is a vector core's, and the rest a Cube core's")
        ),
        xaxis={"visible": False, "fixedrange": True, "range": [0, 1.004]},
        yaxis={"visible": False, "fixedrange": True, "range": [len(sizes) - 0.7, -0.75]},
        shapes=edges,
        annotations=notes,
        barmode="overlay",
        bargap=0.5,
        uniformtext={"minsize": 10, "mode": "hide"},
    )


def ub_bar(plan: Plan, *, height: int | None = None) -> go.Figure:
    """The buffers against the budget: of UB and, where Cube cores run, of each of their memories."""
    if plan.schedule.mix.cube:
        return _memory_bars(plan, height)
    used, budget = plan.schedule.ub_bytes_used, plan.case.ub_bytes
    over = used > budget
    left = tr("{size:,} B too many", size=used - budget) if over else tr("{size:,} B free", size=budget - used)
    edge = {"type": "line", "x0": budget, "x1": budget, "yref": "paper", "y0": -0.1, "y1": 1.1}
    return make_figure(
        [_buffers(plan.schedule, Memory.UB, used, budget)],
        height or 84,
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
        **titled(tr("What each buffer holds"), ""),
        barmode="overlay",
        showlegend=True,
        legend={"orientation": "h", "y": 0, "yanchor": "top", "traceorder": "reversed"},
        xaxis={"visible": False, "fixedrange": True, "domain": [0, 0.5]},
        yaxis=axis(type="category", autorange="reversed", fixedrange=True, dtick=1, ticksuffix=" "),
        annotations=notes,
        meta={"note_rows": len(slots)},
    )
