"""The Source tab: the kernel's text, and what each line does."""

from collections.abc import Callable

import streamlit as st

from pages.explore_tabs import focus
from pages.explore_tabs.focus import Focus, view
from pages.parts.frame import plain
from tilescope.checks import Report
from tilescope.figures.listing import listing
from tilescope.views.source import Source, SourceFile

_MOST_PRINTERS = 64


def show(seen: Focus, report: Report) -> None:
    plan, schedule = seen.plan, seen.plan.schedule
    source = Source(plan, report.findings, schedule.tile_at(*seen.tile) if seen.tile else None)
    if (file := source.most_telling) is None:
        st.info("No line of this kernel ran.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        files = {one.name: one for one in source.files.values()}
        if len(files) > 1:
            file = files[view.choice("file", "File", list(files), file.name, width=340)]
        if schedule.n_tiles:
            focus.tile_boxes(seen)
        st.caption(plain(_about(seen, file)), width="stretch")
    draw(listing, file)
    _printed(seen)


def _about(seen: Focus, file: SourceFile) -> str:
    schedule = seen.plan.schedule
    counts = "are estimated, for" if schedule.estimated else "add up"
    model = " This is Tilescope's model of the kernel." if schedule.model_sites else ""
    marked = " ▸ marks the selected tile's lines." if seen.tile else ""
    return f"{file.name}. Calls and bytes {counts} all cores.{marked}{model}"


def draw(form: Callable[[SourceFile], str], file: SourceFile) -> None:
    try:
        st.html(form(file))
    except OSError as error:
        st.info(plain(f"{file.name} cannot be read: {error.strerror}."))


def _printed(seen: Focus) -> None:
    """The selected core comes first."""
    schedule, chosen = seen.plan.schedule, seen.tile[0] if seen.tile else 0
    if not schedule.printed:
        return
    unit, cores = "Block" if schedule.takes_turns else "Core", sorted(schedule.printed, key=lambda core: core != chosen)
    more = f", on {_MOST_PRINTERS} of {len(cores):,}; select another to see it" if len(cores) > _MOST_PRINTERS else ""
    st.markdown(f"**What the kernel printed**{more}")
    text = "\n".join(f"── {unit} {core} ──\n{schedule.printed[core].rstrip()}" for core in cores[:_MOST_PRINTERS])
    st.code(text, language=None, height=300 if text.count("\n") > 12 else "content")
