"""No page goes on showing what is no longer so, and nothing that was typed or chosen is lost on the way."""

import csv
import json
import re

import numpy as np
from playwright.sync_api import expect

SHOWN_CHARTS = """() => [...document.querySelectorAll(".st-key-pictures .js-plotly-plot")]
    .filter(plot => plot.checkVisibility({visibilityProperty: true})).map(plot => plot.textContent)"""


def test_an_empty_case_gets_empty_pictures(app):
    app.open("/?op=prelu&x=2,3,4").type("x", "0,19,20000")
    pictures = app.page.evaluate(SHOWN_CHARTS)
    assert ["has no elements" in text for text in pictures] == [True, False, True]  # x, weight and y


def test_the_report_holds_the_view_and_a_link_to_it(app, tmp_path):
    view = "view.tensor=x&view.zoom=0,8,0,4000&view.window=0,8,0,2&view.core=3&view.tile=0&view.values=random"
    params = app.open(f"/?op=prelu&x=2,19,20000&{view}").type("Seed", "7").params
    (saved := tmp_path / "report.html").write_bytes(app.download("Report").read_bytes())
    app.page.goto(saved.as_uri(), timeout=90_000)
    expect(app.page.locator("body")).to_contain_text(re.compile("who reads each part of x.*random, seed 7", re.DOTALL))
    expect(plots := app.page.locator(".js-plotly-plot")).to_have_count(6)
    for plot in plots.all()[:2]:
        assert plot.evaluate("plot => plot.data.some(trace => trace.name === 'selected')")
        assert plot.evaluate("plot => plot.layout.yaxis.range") == [7.5, -0.5]
    assert app.open(app.page.locator("#address").inner_text()).params == params


def test_exploring_b_never_replaces_a(app):
    compared = app.open("/compare?op=round&x=65536&b.op=round&b.x=65537").params
    side_a = {name: value for name, value in compared.items() if "." not in name}
    assert app.press("Explore B").back().forward().press("Compare", role="link").params == compared
    assert app.press("Explore B").reload().press("Compare", role="link").params == compared
    changed = app.press("Explore B").choose("Operator", "Fill").press("Compare", role="link").params
    assert changed.items() >= side_a.items() and changed["b.op"] == "fill"
    assert app.press("Explore", role="link").params["x"] == "65536"
    assert app.press("Compare", role="link").params == changed


def test_a_click_acts_on_what_was_typed_without_enter(app):
    app.open("/?op=round&x=100").field("x").fill("200")
    assert "Round float32 x=[200]" in app.download("Report").read_text()
    app.settle().field("x").fill("300")
    assert np.load(app.download("Download y.npy")).shape == (300,)
    app.settle().field("x").fill("400")
    app.page.get_by_role("link", name="Compare").click()
    expect(app.main).to_contain_text("A · Round float32 x=[400]")
    app.settle().press("Case B", "tab").page.get_by_label("x", exact=True).last.fill("500")
    app.page.get_by_role("button", name="Explore B").click()
    expect(app.summary).to_contain_text("500 elements")


def test_a_dragged_slider_shows_one_headline(app):
    slider = app.open("/?op=minimum&x1=64,1&x2=64,64&view.tab=Findings").page.get_by_role("slider", name="UB budget")
    slider.hover()
    app.page.mouse.down()
    app.page.mouse.move(0, slider.bounding_box()["y"] + 10, steps=2)
    expect(app.page.locator("html")).to_have_attribute("data-preview", "refused")
    old = app.summary.get_by_text("no faults")
    assert not old.evaluate("text => text.checkVisibility({opacityProperty: true, visibilityProperty: true})")
    app.page.mouse.up()
    expect(app.main).to_contain_text("There is no plan")


def test_a_refused_upload_is_used_once_the_case_fits_it(app, tmp_path):
    np.save(file := tmp_path / "seven.npy", np.arange(7, dtype=np.float32))
    app.open("/?op=round&x=5&view.values=upload").upload(file).type("x", "7")
    expect(app.main).not_to_contain_text("was refused")
    assert np.load(app.download("Download y.npy")).tolist() == list(range(7))


def test_compare_marks_a_wrong_output_on_its_maps(app):
    resized = "op=upsample_nearest&x=1,3,24,24&format=NCHW&output_size=12,12"
    app.open(f"/compare?{resized}&b.op=round&b.x=100")
    expect(app.main).to_contain_text("wrong output")
    marked = {key: "uninitialised_read" in app.traces(key) for key in ("cores-A", "tiles-A", "cores-B", "tiles-B")}
    assert [*marked.values()] == [True, True, False, False]


def test_a_sweeps_caption_marks_and_csv_agree_on_what_was_not_checked(app):
    ranges = "sweep.x=C&sweep.x_values=2..8192&sweep.y=L&sweep.y_values=1..20000&sweep.points=3"
    app.open(f"/sweep?op=prelu&x=8,64,56&{ranges}&sweep.check=faults")
    marks = app.plot("sweep").evaluate("plot => plot._fullData.find(one => one.name === 'not checked').x.length")
    rows = csv.DictReader(app.download("Points as CSV").read_text("utf-8-sig").splitlines())
    assert sum(bool(row["not checked"]) for row in rows) == marks > 0
    expect(app.main).to_contain_text(f"{marks} not checked. Addresses are checked at the other points")

    app.type("Its values", "1,500")
    expect(app.main).to_contain_text("'1,500' is read as the values 1 and 500")


def test_values_are_told_as_they_are(app):
    app.open("/?op=prelu&x=2,13&view.values=special")
    expect(app.main).to_contain_text("differ from the definition")
    expect(app.summary).to_contain_text("the output differs on these values")
    assert app.page.locator(".tilescope-figures .green").count() == 0

    app.open("/?op=fill&dims=8&dtype=float16&value=70000&view.tab=Tiling data")
    expect(app.page.get_by_test_id("stSidebar")).to_contain_text("float16 cannot hold 70000, so y is filled with inf")
    app.type("Paste tiling data", "1 2 3").choose("Operator", "Round")
    expect(app.field("Paste tiling data")).to_have_value("")
    expect(app.back().field("Paste tiling data")).to_have_value("1 2 3")


def test_cases_fits_1280_px_and_a_filter_goes_with_its_file(app):
    def upload(name, *sizes):
        lines = "\n".join(json.dumps({"op": "round", "inputs": {"x": [size]}}) for size in sizes)
        file = {"name": name, "mimeType": "text/plain", "buffer": lines.encode()}
        app.page.locator("input[type=file]").set_input_files(file)
        expect(app.main.get_by_role("heading", name=name)).to_be_visible()
        return app.settle()

    app.page.set_viewport_size({"width": 1280, "height": 800})
    table = app.open("/cases").press("Try an example file").main.locator(".tilescope-table")
    assert table.evaluate("table => table.scrollWidth <= table.clientWidth")
    app.choose("Operator", "PReLU").reload()
    expect(app.main).to_contain_text("example.jsonl is not kept after a reload")
    assert "cases.op" not in upload("other.jsonl", 100, 200).params
    expect(table.locator("tbody tr")).to_have_count(2)
