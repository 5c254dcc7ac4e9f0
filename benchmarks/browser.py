"""The app in Chromium: a typed change, a drag, a cold start; and server memory."""

import importlib
import statistics
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tilescope
from benchmarks.measure import table
from tilescope.model.case import examples

_ROOT = Path(__file__).parents[1]
_RERUNS, _COLD_STARTS, _DRAG_SECONDS, _EVERY = 500, 5, 4, 5
_MAPS = """
    const keys = ["per_core", "per_tile"], find = (key, part) => document.querySelector(`.st-key-${key} ${part}`);
    const drawn = key => find(key, ".heatmaplayer image") && find(key, ".js-plotly-plot")._fullData[0].z;
    const frame = () => new Promise(requestAnimationFrame);
    const changedFrom = before => keys.every((key, n) => drawn(key) && drawn(key) !== before[n]);
"""
# Seconds from Enter to the frame after the first in which both heatmaps show another plan.
_WATCH_ENTER = f"""() => {{ {_MAPS}
    const before = keys.map(drawn);
    window.repainted = new Promise(resolve => document.addEventListener("keydown", async () => {{
        const start = performance.now();
        while (!changedFrom(before) && performance.now() - start < 20000) await frame();
        await frame();
        resolve((performance.now() - start) / 1000);
    }}, {{once: true, capture: true}}));
}}"""
# Holds the slider and keeps it moving between 2 and 8 cores. Counts the frames in which both heatmaps are new.
_DRAG = f"""async (slider, seconds) => {{ {_MAPS}
    slider.dispatchEvent(new Event("pointerdown"));
    let before = keys.map(drawn), repaints = 0, moves = 0;
    const start = performance.now();
    while (performance.now() - start < 1000 * seconds) {{
        slider.value = 2 + moves++ % 7;
        slider.dispatchEvent(new Event("input"));
        await frame();
        if (changedFrom(before)) [before, repaints] = [keys.map(drawn), repaints + 1];
    }}
    return 1000 * repaints / (performance.now() - start);
}}"""
# Seconds from the navigation to the frame after the one in which the form's last box can take text.
_WATCH_INPUTS = """window.usable = (async () => {
    const frame = () => new Promise(requestAnimationFrame);
    while (!document.querySelector('input[aria-label="UB budget"]:enabled')) await frame();
    await frame();
    return performance.now() / 1000;
})()"""


@contextmanager
def opened_app(browser: Any = None) -> Iterator[tuple[Any, int]]:
    """The browser tests' driver on a fresh server and an empty cache, and the server's process id."""
    if browser is None:
        with driver().chromium() as launched, opened_app(launched) as opened:
            yield opened
        return
    with (
        tempfile.TemporaryDirectory() as folder,
        driver().serving(Path(folder)) as url,
        browser.new_context(viewport={"width": 1440, "height": 900}) as context,
    ):
        yield driver().App(context.new_page(), url), int((Path(folder) / "server.pid").read_text())


def driver() -> Any:
    sys.path.insert(0, str(_ROOT / "tests" / "browser"))
    return importlib.import_module("driver")


def _typed_seconds(app: Any, link: str) -> float:
    app.open(link).field("Cores").fill("7")
    app.page.evaluate(_WATCH_ENTER)
    app.field("Cores").press("Enter")
    seconds = float(app.page.evaluate("window.repainted"))
    app.settle()
    return seconds


def _drag_rate(app: Any, link: str) -> float:
    return float(app.open(link).page.get_by_role("slider", name="Cores").evaluate(_DRAG, _DRAG_SECONDS))


def _seconds_to_inputs(browser: Any) -> float:
    with opened_app(browser) as (app, _):
        app.page.add_init_script(_WATCH_INPUTS)
        app.page.goto(app.url)
        return float(app.page.evaluate("window.usable"))


def _memory_over_reruns(app: Any, pid: int) -> list[int]:
    """The server makes and sends every chart. The browser never gets Plotly, which spares it drawing them."""
    app.page.route("**/plotly.js", lambda route: None)
    app.page.goto(app.url, wait_until="commit")
    field, memory = app.field("x"), []
    for rerun in range(_RERUNS + 1):
        field.fill(f"2,19,{20000 + rerun}")
        field.press("Enter")
        app.page.wait_for_function(
            "text => document.body.textContent.includes(text)", arg=f"in all {38 * (20000 + rerun):,} elements"
        )
        if rerun % 100 == 0:
            memory.append(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 // 10**6)
    return memory


def _row(what: str, figures: list[float], unit: str) -> tuple[str, ...]:
    return f"{what} ({len(figures)})", f"{statistics.median(figures):.2f} {unit}"


def speeds() -> list[str]:
    main = [operator for operator in tilescope.operators().values() if operator.group == "Main"]
    cases = [case for operator in main for case in examples(operator).values() if tilescope.plan(case).block_dim > 8]
    typed, dragged = [], []
    with driver().chromium() as browser:
        with opened_app(browser) as (app, _):
            for link in map(tilescope.link, cases[::_EVERY]):
                typed.append(_typed_seconds(app, link))
                dragged.append(_drag_rate(app, link))
                app.page.goto("about:blank")
        starts = [_seconds_to_inputs(browser) for _ in range(_COLD_STARTS)]
    rows = [
        _row("From Enter to the second frame of both heatmaps", typed, "s"),
        _row("Repaints in a drag", dragged, "a second"),
        _row("From a cold start's navigation to usable inputs", starts, "s"),
    ]
    return table(("Action (how many)", "Median"), rows)


def report() -> list[str]:
    with opened_app() as (app, pid):
        memory = ", ".join(map(str, _memory_over_reruns(app, pid)))
    return [*speeds(), "", f"Server memory after 0, 100, ... {_RERUNS} reruns: {memory} MB."]
