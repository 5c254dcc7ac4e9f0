"""The main path: from a case to its heatmaps and output."""

import re

from playwright.sync_api import expect

import tilescope
from tilescope.model.case import examples
from tilescope.views import describe

ROWS_OF_THE_TILE_MAP = """rows =>
    document.querySelector(".st-key-per_tile .js-plotly-plot").layout.meta.row_cores.length === rows"""


def test_each_main_operator_opens_on_its_heatmaps_and_output(app):
    app.open()
    for operator in list(tilescope.operators().values())[:5]:
        app.choose("Operator", operator.label)
        plan = tilescope.plan(next(iter(examples(operator).values())))
        expect(app.summary).to_contain_text(describe.summary(plan))
        expect(app.main).to_contain_text("The output equals the definition")
        assert app.params["op"] == operator.name
        for key in ("per_core", "per_tile"):
            box = app.plot(key).bounding_box()
            assert box["y"] + box["height"] < 900
            expect(app.plot(key).locator(".heatmaplayer image").first).to_be_attached()
        assert app.plot("picture-y").bounding_box()["y"] < 850 and not app.plot("picture-difference").count()


def test_typing_is_forgiving_and_the_link_keeps_the_case(app):
    app.open("/?view.tab=Findings").type("x", "torch.Size([8, 64, 56, 56])").type("UB budget", "96 KiB")
    assert (app.params["x"], app.params["weight"], app.params["ub_bytes"]) == ("8,64,56,56", "64", "98304")
    good = app.summary.inner_text()

    app.type("Cores", "many")
    expect(app.page.get_by_test_id("stSidebar")).to_contain_text("'many' is not a whole number")
    expect(app.field("x")).to_have_value("8,64,56,56")

    app.page.go_back()
    expect(app.summary).to_have_text(good)
    app.page.reload()
    expect(app.summary).to_have_text(good)


def test_the_maps_follow_a_slider_while_it_is_held(app):
    app.open("/?op=round&x=1000000")
    expect(app.main).to_contain_text("Tilescope shows how")
    slider = app.page.get_by_role("slider", name="Cores").bounding_box()
    seen = set()
    app.page.mouse.move(slider["x"] + 0.85 * slider["width"], middle := slider["y"] + slider["height"] / 2)
    app.page.mouse.down()
    for share in (0.5, 0.2):
        app.page.mouse.move(slider["x"] + share * slider["width"], middle, steps=3)
        cores = app.page.get_by_role("slider", name="Cores").input_value()
        expect(app.summary).to_have_attribute("data-sentence", re.compile(f"of {cores} cores"))
        app.page.wait_for_function(ROWS_OF_THE_TILE_MAP, arg=int(cores))
        seen.add(cores)
    assert len(seen) == 2 and app.params["cores"] == "64"
    app.page.mouse.up()
    expect(app.field("Cores")).to_have_value(cores)
    assert app.settle().params["cores"] == cores and app.summary.get_attribute("data-sentence") is None
    assert app.back().params["cores"] == app.page.get_by_role("slider", name="Cores").input_value() == "64"
    app.page.wait_for_function(ROWS_OF_THE_TILE_MAP, arg=64)

    app.page.get_by_role("slider", name="UB budget").press("ArrowLeft")
    expect(app.field("UB budget")).to_have_value(str(253952 - 256))
    expect(app.plot("ub_bar")).to_contain_text("of 253,696 B")

    app.settle().page.mouse.move(*app._point("per_tile", 0.3, 20.5 / 64))
    expect(app.page.locator('.tilescope-veil[data-core="20"]')).to_have_count(2)
    app.page.mouse.move(0, 0, steps=3)
    expect(app.page.locator(".tilescope-veil")).to_have_count(0)
    app.press("New to tiling?", role="link")
    assert "/learn" in app.page.url


def test_a_bad_link_gets_a_message_as_text(app):
    app.open("/?op=round&x=100&view.tab=Findings&dtype=**<b>float99</b>** https://example.com")
    expect(app.main).to_contain_text("'**<b>float99</b>** https")
    assert app.main.locator("a[href*=example], b").count() == 0
    app.choose("dtype", "int32")
    expect(app.summary).to_contain_text("Round, key 3")


def test_a_click_selects_in_both_maps_and_a_box_zooms_to_single_elements(app):
    app.open("/?op=fill&dims=1048576,1048576&view.tab=Findings")
    app.click_in("per_tile", 0.5, 0.5)
    expect(app.page.locator(".st-key-selection")).to_contain_text(f"Core {app.params['view.core']}, tile")
    assert 30 <= int(app.params["view.core"]) <= 33
    app.click_in("per_core", 0.5, 0.1)
    assert 5 <= int(app.params["view.core"]) <= 7
    assert "selected" in app.traces("per_core") and "selected" in app.traces("per_tile")

    for _ in range(3):
        expect(app.plot("per_core")).to_contain_text("a cell is")
        app.drag_in("per_core", 0.48, 0.51)
    expect(app.plot("per_core")).not_to_contain_text("a cell is")
    app.press("Zoom out")
    expect(app.plot("per_core")).to_contain_text("a cell is")
    app.press("Output", role="tab")
    expect(app.main).to_contain_text("There is no output to show")


def test_browser_tabs_keep_their_own_cases(app):
    others = [type(app)(app.page.context.new_page(), app.url) for _ in range(2)]
    for number, one in enumerate([app, *others], 1):
        one.open(f"/?op=fill&dims={number}000&view.tab=Findings")
    for number, one in enumerate([app, *others], 1):
        one.page.bring_to_front()
        one.type("value", str(number))
        expect(one.summary).to_contain_text(f"{number} of 64 cores")
        assert (one.params["dims"], one.params["value"]) == (f"{number}000", str(number))
