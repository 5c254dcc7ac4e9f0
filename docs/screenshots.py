"""Remakes the pictures in docs/images. From the project's root: python -m docs.screenshots"""

from pathlib import Path

from benchmarks.browser import opened_app

HALVED = "/?op=upsample_nearest&x=1,3,224,224&format=NCHW&output_size=112,112"
PICTURES = {
    "explore": ("/", 780),
    "debugging": (HALVED + "&view.finding=uninitialised_read&view.core=0&view.tile=0", 1300),
}

if __name__ == "__main__":
    with opened_app() as (app, _):
        for name, (link, height) in PICTURES.items():
            app.page.set_viewport_size({"width": 1440, "height": height})
            app.open(link).page.wait_for_timeout(1000)
            app.page.screenshot(path=Path(__file__).parent / "images" / f"{name}.png")
