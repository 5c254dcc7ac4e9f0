"""Runs the page again when a file of a user's operator is saved, even in the middle of a run.

The browser asks a route how many saves there have been. A fragment on a timer would keep the page running for ever.
"""

from pages.parts import frame, scripts
from tilescope.engine.reloading import saves_so_far
from tilescope.model.registry import own_listing


def follow() -> None:
    place = frame.unseen("saves")
    if own_listing():
        with place:
            scripts.mount("saves", "saves", {"saves": saves_so_far()}, saved=lambda saves: None)
