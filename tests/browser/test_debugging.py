"""Findings, edits and stepping."""

import csv

from playwright.sync_api import expect

HALVED = "/?op=upsample_nearest&x=1,3,224,224&format=NCHW&output_size=112,112"


def test_a_finding_selects_its_tile_and_marks_its_elements(app):
    app.open(HALVED + "&view.tab=Findings")
    assert "uninitialised_read" in app.traces("per_core") and "uninitialised_read" in app.traces("per_tile")
    app.press("Show")
    assert (app.params["view.finding"], app.params["view.core"]) == ("uninitialised_read", "0")
    app.press("Output", role="tab")
    for key in ("per_core", "per_tile", "picture-y"):
        assert "uninitialised_read" in app.traces(key)


def test_the_maps_mark_a_fault_though_their_script_arrives_after_the_verdict(app):
    held = []
    app.page.route("**/chart.js", lambda request: held.append(request))
    for rows in (1224, 1226):  # the browser ends waiting imports in a random order
        app.page.goto(
            f"{app.url}/?op=upsample_nearest&x=1,3,{rows},224&format=NCHW&output_size=612,112&view.tab=Findings"
        )
        app.page.get_by_role("button", name="Show").first.wait_for()
        while not held:
            app.page.wait_for_timeout(50)
        held.pop().continue_()
        app.plot("per_tile").wait_for()
        app.settle()
        assert "uninitialised_read" in app.traces("per_core") and "uninitialised_read" in app.traces("per_tile")


def test_an_edit_runs_lives_in_the_link_and_resets(app):
    app.open("/?op=round&x=65537&view.tab=Tiling data").type("ubTailOfTailBlock", "100")
    assert app.params["edit"] == "ubTailOfTailBlock:100"
    expect(app.summary).to_contain_text("unwritten output")
    assert "unwritten" in app.traces("per_core")
    expect(app.main).to_contain_text("this kernel never reads it")

    app.type("ubLoopOfTailBlock", "0")
    expect(app.main).to_contain_text("never ends")
    app.press("Reset edits")
    expect(app.summary).to_contain_text("no faults")
    assert "edit" not in app.params


def test_stepping_goes_through_load_compute_and_store(app):
    app.open("/?op=prelu&x=2,3,10&cores=2&view.tab=Step")
    expect(app.main).to_contain_text("loads x[0,0,0] to x[0,0,9]")
    expect(app.plot("ub_contents")).to_contain_text("24 B padding")
    app.press("Next").press("Next")
    expect(app.main).to_contain_text("tile 0 stores y[0,0,0] to y[0,0,9]")
    app.press("Next")
    expect(app.plot("ub_contents")).to_contain_text("stale: x 0 to 9, from tile 0")

    app.type("Which core and tile write this element of y?", "[1, 2, 3]")
    expect(app.main).to_contain_text("Core 1, tile 2 writes y[1,2,3], from x[1,2,3] and weight[2].")
    with open(app.download("Download transfers as CSV")) as file:
        assert [row["offset"] for row in csv.DictReader(file) if row["kind"] == "store"] == [
            str(10 * n) for n in range(6)
        ]

    app.plot("filling").locator(".updatemenu-button").click()
    expect(app.plot("filling")).to_contain_text("tiles stored by each core: 3")
