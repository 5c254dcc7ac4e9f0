"""Clicks on a heatmap's cells, which Streamlit's own selection events leave out."""

import streamlit as st

from pages.parts.frame import unseen

_SCRIPT = """
export default ({data, setTriggerValue}) => {
  const hooked = new Set();
  const report = event => setTriggerValue("cell", [event.points[0].x, event.points[0].y]);
  // A chart is remounted whenever its figure changes, so it is looked up as the pointer goes down.
  const hook = event => {
    const plot = event.target.closest?.(`.st-key-${data} .js-plotly-plot`);
    if (!plot) return;
    hooked.forEach(old => old.removeListener?.("plotly_click", report));
    hooked.clear();
    hooked.add(plot);
    plot.on("plotly_click", report);
  };
  document.addEventListener("pointerdown", hook, true);
  return () => {
    document.removeEventListener("pointerdown", hook, true);
    hooked.forEach(old => old.removeListener?.("plotly_click", report));
  };
}
"""
_listener = st.components.v2.component("tilescope_clicks", js=_SCRIPT)


def clicked(chart_key: str) -> tuple[float, float] | None:
    """The (x, y) just clicked in the chart with this key. It lasts one run; call this before drawing the chart."""
    with unseen(chart_key):
        cell = _listener(key=f"clicks-{chart_key}", data=chart_key, on_cell_change=lambda: None).get("cell")
    return (cell[0], cell[1]) if cell else None
