"""Pasting tiling data in Explore."""

from playwright.sync_api import expect

import tilescope
from tilescope.formats import structs

CASE = {"op": "round", "inputs": {"x": [4096]}}


def test_pasted_data_is_compared_and_run(app):
    app.open(tilescope.link(CASE) + "&view.tab=Tiling data")
    expect(app.main.locator("pre")).to_contain_text(structs.encode(tilescope.plan(CASE)))
    app.type("Paste tiling data", "4096 12")
    expect(app.main).to_contain_text("too short")

    broken = structs.encode(tilescope.plan(CASE, {"ubTailOfTailBlock": 100}))
    app.type("Paste tiling data", broken)
    expect(app.main).to_contain_text("differs from Tilescope's plan in 1 of 15 values")
    app.press("Run the pasted plan")
    expect(app.main).to_contain_text("The pasted plan is running")
    expect(app.main).to_contain_text("unwritten output")
    assert app.params["edit"] == "ubTailOfTailBlock:100"

    app.press("Cases", role="link")
    app.page.go_back()
    expect(app.field("Paste tiling data")).to_have_value(broken)
