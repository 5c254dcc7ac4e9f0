"""The kernel's text and what each line does: in the Source tab or, if it is a user's own, beside the maps."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import streamlit as st

from pages.explore_tabs import focus
from pages.explore_tabs.focus import Focus, view
from pages.parts import scripts
from pages.parts.frame import plain
from tilescope.base import words
from tilescope.base.translation import tr
from tilescope.checks import Finding, Report
from tilescope.figures.listing import listing
from tilescope.views.maps import unit_of
from tilescope.views.source import Source, SourceFile

_MOST_PRINTERS = 64
_ABOVE = 50  # pixels for the file's name and the hint


def show(seen: Focus, report: Report) -> None:
    if seen.plan.schedule.n_tiles:
        with st.container(horizontal=True):
            focus.tile_boxes(seen)
    if seen.has_own_source:
        st.caption(tr("The source is beside the maps. What the kernel prints appears here."))
    else:
        show_listing(seen, report.findings)
    _printed(seen)


def show_listing(seen: Focus, findings: Sequence[Finding], height: int | None = None) -> None:
    plan, tile = seen.plan, seen.selected if seen.has_own_source else seen.tile
    source = Source(plan, findings, plan.schedule.tile_at(*tile) if tile else None)
    if (file := source.main_file) is None:
        st.info(tr("No line of this kernel ran."))
        return
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        files = {one.name: one for one in source.files.values()}
        if len(files) > 1:
            usual = seen.line.file if seen.line else file.name
            file = files[view.choice("file", tr("File"), list(files), usual, width=240, label_visibility="collapsed")]
        name = "" if len(files) > 1 else f"**{plain(file.name)}** · "
        st.caption(name + plain(_about(seen, bool(tile))), width="stretch")
    chosen = seen.line.number if seen.line and seen.line.file == file.name else None
    with reading(file):
        data = {"html": listing(file, chosen), "height": height and height - _ABOVE}
        scripts.mount("source", "source", data, line=lambda line: focus.select_line(plan, f"{file.name}:{line}"))


def _about(seen: Focus, has_tile: bool) -> str:
    schedule, counted = seen.plan.schedule, tr("Calls and bytes add up all cores.")
    if schedule.was_run_in_part:
        counted = tr("Calls and bytes are those of the part that was run.")
    elif schedule.estimated:
        counted = tr("Calls and bytes are estimated, for all cores.")
    return words.sentences(
        tr("Click a line to light what it moves."),
        tr("▸ marks the selected tile's lines.") if has_tile else "",
        counted,
        tr("This is Tilescope's model of the kernel.") if schedule.model_sites else "",
    )


@contextmanager
def reading(file: SourceFile) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        st.info(plain(tr("{file} cannot be read: {cause}.", file=file.name, cause=error.strerror)))


def _printed(seen: Focus) -> None:
    """The selected core comes first."""
    schedule, chosen = seen.plan.schedule, seen.tile[0] if seen.tile else 0
    if not schedule.printed:
        return
    unit, cores = unit_of(schedule).title(), sorted(schedule.printed, key=lambda core: core != chosen)
    more = tr(", on {shown} of {total:,}; select another to see it", shown=_MOST_PRINTERS, total=len(cores))
    st.markdown(f"**{tr('What the kernel printed')}**{more if len(cores) > _MOST_PRINTERS else ''}")
    text = "\n".join(f"── {unit} {core} ──\n{schedule.printed[core].rstrip()}" for core in cores[:_MOST_PRINTERS])
    st.code(text, language=None, height=300 if text.count("\n") > 12 else "content")
