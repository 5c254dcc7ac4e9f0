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
from tilescope.model.case import examples

_RERUNS = 500
# From Enter to the first frame in which both heatmaps show another plan, and to the frame after that.
_WATCH = """() => {
    const keys = ["per_core", "per_tile"], find = (key, part) => document.querySelector(`.st-key-${key} ${part}`);
    const drawn = key => find(key, ".heatmaplayer image") && find(key, ".js-plotly-plot")._fullData[0].z;
    const before = keys.map(drawn);
    window.repainted = new Promise(resolve => document.addEventListener("keydown", () => {
        const start = performance.now(), seconds = () => (performance.now() - start) / 1000;
        const look = () => {
            const first = seconds();
            if (keys.every((key, n) => drawn(key) && drawn(key) !== before[n]))
                requestAnimationFrame(() => resolve([first, seconds()]));
            else if (first > 10) resolve(null);
            else requestAnimationFrame(look);
        };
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


def _repaint_seconds(app: Any, cores: int) -> list[float]:
    app.field("Cores").fill(str(cores))
    app.page.evaluate(_WATCH)
    app.field("Cores").press("Enter")
    return list(app.page.evaluate("window.repainted"))


def _resident_megabytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 // 10**6


def _memory_over_reruns(app: Any, pid: int) -> list[int]:
    """The server makes and sends every chart; the browser is spared drawing them, which is slow."""
    app.page.route(
        "**/PlotlyChart*.js",
        lambda route: route.fulfill(body="export default () => null", content_type="text/javascript"),
    )
    app.open()
    field, memory = app.field("x"), []
    for rerun in range(_RERUNS + 1):
        field.fill(f"2,19,{20000 + rerun}")
        field.press("Enter")
        app.page.wait_for_function(
            "text => document.body.textContent.includes(text)", arg=f"in all {38 * (20000 + rerun):,} elements"
        )
        if rerun % 100 == 0:
            memory.append(_resident_megabytes(pid))
    return memory


def report() -> list[str]:
    main = [operator for operator in tilescope.operators().values() if operator.group == "Main"]
    cases = [case for operator in main for case in examples(operator).values() if tilescope.plan(case).block_dim > 8]
    with opened_app() as (app, pid):
        timed = [_repaint_seconds(app.open(tilescope.link(case)), 7) for case in cases]
        memory = _memory_over_reruns(app, pid)
    frames = ("the first frame with both new heatmaps", "the frame after it")
    rows = [
        (f"From Enter to {frame}", f"median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s", "0.5 s")
        for frame, seconds in zip(frames, zip(*timed, strict=True), strict=True)
    ]
    rows.append((f"Server memory after 0, 100, ... {_RERUNS} reruns", ", ".join(map(str, memory)) + " MB", "flat"))
    return table((f"Over {len(cases)} examples", "Result", "Target"), rows)
