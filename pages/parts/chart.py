"""The one chart: a Plotly figure that takes the page's theme, fits its width, and reports clicks and dragged boxes."""

from collections.abc import Callable, Sequence
from typing import Any

from pages.parts import scripts
from tilescope.figures.wire import to_json


def chart(
    figure: Any,
    key: str,
    *,
    on_click: Callable[[float, float], object] | None = None,
    on_box: Callable[[Sequence[float], Sequence[float]], object] | None = None,
    group: str = "",
    subject: str = "",
) -> None:
    """Listeners get x and y in axis units. Hovering over a core lights it in every map of the `group`.

    A chart with a `subject` is drawn before the others. A new subject ends a slider's preview.
    """
    scripts.mount(
        "chart",
        key,
        {"name": key, "figure": to_json(figure), "group": group, "subject": subject, "clicks": bool(on_click)},
        click=on_click and (lambda point: on_click(*point)),
        box=on_box and (lambda box: on_box(*box)),
    )
