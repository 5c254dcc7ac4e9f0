"""The app in Chromium: time to repaint, and the server's memory over many reruns."""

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
from tilescope.case import examples

_RERUNS = 500
# Resolves once both heatmaps show another plan than they did when Enter was pressed, and a frame has been painted.
_WATCH = """() => {
    const drawn = key => document.querySelector(`.st-key-${key} .js-plotly-plot`)?._fullData?.[0]?.z;
    const before = [drawn("per_core"), drawn("per_tile")];
    window.repainted = new Promise(resolve => document.addEventListener("keydown", () => {
        const start = performance.now();
        const look = () => ["per_core", "per_tile"].every((key, n) => drawn(key) && drawn(key) !== before[n]
                && document.querySelector(`.st-key-${key} .heatmaplayer image`))
            ? requestAnimationFrame(() => resolve(performance.now() - start))
            : performance.now() - start > 5000 ? resolve(null) : requestAnimationFrame(look);
        look();
    }, {once: true, capture: true}));
}"""


@contextmanager
def opened_app(**context: Any) -> Iterator[tuple[Any, int]]:
    """The browser tests' driver on a fresh server, and the server's process id."""
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "browser"))
    driver = importlib.import_module("driver")
    with tempfile.TemporaryDirectory() as folder, driver.serving(Path(folder)) as url, driver.chromium() as browser:
        page = browser.new_context(viewport={"width": 1440, "height": 900}, **context).new_page()
        yield driver.App(page, url), int((Path(folder) / "server.pid").read_text())


def _repaint_seconds(app: Any, cores: int) -> float | None:
    """None if the plan, and so the picture, stayed the same."""
    app.field("Cores").fill(str(cores))
    app.page.evaluate(_WATCH)
    app.field("Cores").press("Enter")
    milliseconds = app.page.evaluate("window.repainted")
    app.settle()
    return None if milliseconds is None else float(milliseconds) / 1000


def _resident_megabytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 // 10**6


def report() -> list[str]:
    main = [operator for operator in tilescope.operators().values() if operator.group == "Main"]
    cases = [case for operator in main for case in examples(operator).values() if tilescope.plan(case).block_dim > 8]
    with opened_app() as (app, pid):
        timed = [_repaint_seconds(app.open(tilescope.link(case)), 7) for case in cases]
        seconds = [one for one in timed if one is not None]
        app.open()
        memory = []
        for rerun in range(_RERUNS + 1):
            app.field("x").fill(f"2,19,{20000 + rerun}")
            app.field("x").press("Enter")
            app.main.get_by_text(f"in all {38 * (20000 + rerun):,} elements").wait_for()
            if rerun % 100 == 0:
                memory.append(_resident_megabytes(pid))
    rows = [
        (
            f"Input to repainted heatmaps, median of {len(seconds)} examples (target: 0.5 s)",
            f"{statistics.median(seconds):.2f} s",
        ),
        ("The slowest of them", f"{max(seconds):.2f} s"),
        (f"Server memory after 0, 100, ... {_RERUNS} reruns, each on a new shape", ", ".join(map(str, memory)) + " MB"),
    ]
    return table(("Measure", "Result"), rows)
