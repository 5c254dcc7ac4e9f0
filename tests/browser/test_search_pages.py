"""Sweep, Hunt and Compare, used as a person would."""

import csv
import json

from playwright.sync_api import expect


def in_explore(app):
    app.page.wait_for_url(lambda url: url.startswith(f"{app.url}/?"))
    return app.params


def test_a_cliff_downloads_and_opens_in_explore(app):
    app.open("/sweep?op=round&x=1000&sweep.x_values=nonsense&sweep.points=8")
    expect(app.main).to_contain_text("'nonsense' is not a whole number")
    app.type("Values", "60000 to 70,000")
    assert app.params["sweep.x_values"] == "60000 to 70,000"
    expect(app.main).to_contain_text("65,536 → 65,537: cores used 64 → 43; the second is faster")
    rows = list(csv.DictReader(app.download("Cliffs as CSV").read_text("utf-8-sig").splitlines()))
    assert rows[0]["where"] == "x[0] 65,536 → 65,537"
    app.page.get_by_role("button", name="Explore 65,537").click()
    assert in_explore(app)["x"] == "65537"


def test_a_cell_of_the_map_opens_in_explore(app):
    app.open("/sweep?op=prelu&x=8,64,56&sweep.x=C&sweep.x_values=2,64&sweep.y=L&sweep.y_values=1,9")
    area = app.page.locator(".st-key-sweep .nsewdrag")
    box = area.bounding_box()
    place = {"x": box["width"] * 0.9, "y": box["height"] * 0.1}
    area.hover(position=place, force=True)
    expect(app.page.locator(".hovertext")).to_contain_text("x[2] = 9")
    area.click(position=place, force=True)
    assert in_explore(app)["x"] == "8,64,9"


def test_a_hunt_gives_cases_that_download_and_open(app):
    app.open("/hunt?hunt.op=textbook_add&hunt.tries=10&hunt.seconds=3600")
    expect(app.main).to_contain_text("write_out_of_bounds")
    first = json.loads(app.download("Cases as JSON Lines").read_text().splitlines()[0])
    assert first["case"]["inputs"]["x1"] == [1]
    app.page.get_by_role("button", name="Open in Explore").first.click()
    assert in_explore(app)["x1"] == "1"


def test_compare_suggests_a_second_case_and_takes_an_edit(app):
    app.open("/compare?op=prelu&x=2,19,9000")
    expect(app.main).to_contain_text("The tilings part at decision")
    expect(app.main.locator(".js-plotly-plot")).to_have_count(4)
    assert app.params["b.x"] == "2,19,8136"
    app.press("Copy A to B").press("Case B", "tab").type("Edits to B", "baseRows = 0")
    expect(app.main).to_contain_text("unwritten output")
    app.press("Swap")
    assert app.params["edit"] == "baseRows:0" and "b.edit" not in app.params
