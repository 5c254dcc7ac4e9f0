"""Widgets, page and address agree: after Back, Forward, a reload, a change of page and a refused input."""

import re

import numpy as np
from playwright.sync_api import expect

import tilescope

ROUND = "op=round&dtype=float16&x=60000&decimals=2&cores=32"


def test_back_brings_the_same_form_from_another_page(app):
    form = app.open(f"/sweep?{ROUND}&sweep.x_values=100,200").form()
    assert (form["Operator"][:5], form["dtype"], form["x"], form["decimals"]) == ("Round", "float16", "60000", "2")
    assert app.press("Open in Explore").form()["x"] == "100"
    assert app.back().form() == form and app.field("Values").input_value() == "100,200"
    explored = app.forward().form()
    assert app.press("Compare", role="link").form() == explored | {"Edits to A": ""}
    assert app.back().form() == explored


def test_a_comparison_outlasts_exploring_one_side(app):
    compared = app.open("/compare?op=round&x=65536&soc=910B2&b.op=round&b.x=65537&b.soc=910B4").params
    expect(app.main).to_contain_text(re.compile("on 910B2.*on 910B4"))
    assert app.press("Explore B").params["x"] == "65537"
    assert app.press("Compare", role="link").params == compared
    app.press("Explore B").type("x", "70000").press("Compare", role="link")
    assert app.params == compared | {"b.x": "70000"}


def test_a_typo_keeps_the_rest_of_the_form(app):
    form = app.open("/?op=round&x=65537&view.tab=Findings").form() | {"Example": "", "x": "655e7x"}
    assert (form["dtype"], form["Cores"], form["UB budget"]) == ("float32", "64", "253952")
    assert app.type("x", "655e7x").form() == form
    assert app.open("/?op=round&x=655e7x").form() == form


def test_the_boxes_of_step_name_a_tile_that_exists(app):
    app.open("/?op=prelu&x=2,19,20000&view.tab=Step").type("Core", "3").type("Tile", "2").choose("dtype", "float16")
    assert app.field("Core").input_value() == "3" and app.field("Tile").input_value() == app.params["view.tile"] == "1"
    expect(app.main).to_contain_text("Transfers of core 3, from tile 1.")
    app.type("Tile", "2")
    expect(app.main).to_contain_text("Core 3 has no tile 2.")
    expect(app.main).not_to_contain_text("Transfers of core")

    app.open("/?op=prelu&x=2,19,20000&view.tab=Step&view.core=3&view.tile=1&view.phase=store&view.from=8000")
    app.press("Next")
    assert app.params["view.tile"] == "2" and "view.from" not in app.params
    expect(app.main).not_to_contain_text("has no position")


def test_a_hunts_cards_open_their_own_cases_and_stop_keeps_them(app):
    app.open("/hunt?hunt.op=textbook_add&hunt.tries=10&hunt.seconds=3600")
    # Pressed at once, while the card still stands on the screen. The next hunt does not end by itself.
    app.field("Tries").fill("1000000")
    app.page.get_by_role("combobox", name="Operator").fill("PReLU")
    app.page.get_by_role("option", name="PReLU").wait_for()
    app.page.evaluate(
        """() => {
            const old = [...document.querySelectorAll("button")].find(one => one.innerText === "Open in Explore");
            document.querySelector("[role=option]").click();
            old?.click();
        }"""
    )
    stop = app.main.get_by_role("button", name="Stop")
    expect(stop.or_(app.summary)).to_be_visible()
    if app.summary.count():
        assert app.params["op"] == "textbook_add"
    else:  # the press came too late, and the old cards must be gone
        expect(app.main.get_by_role("button", name="Open in Explore")).to_have_count(0)

    app.page.goto(f"{app.url}/hunt?hunt.op=textbook_add&hunt.tries=1000000&hunt.seconds=3600")
    expect(app.main).to_contain_text(re.compile(r"\d{2,} cases tried"), timeout=90_000)
    stop.click()
    expect(app.main).to_contain_text(re.compile("Stopped.*write_out_of_bounds", re.DOTALL))
    assert app.settle().press("Open in Explore").params["op"] == "textbook_add"
    app.back()
    expect(app.main).to_contain_text(re.compile("Stopped.*write_out_of_bounds", re.DOTALL))


def test_an_upload_stays_in_sight_and_with_its_operator(app, tmp_path):
    x = np.array([[-2, 3], [4, -5]], np.float32)
    np.save(good := tmp_path / "good.npy", x)
    np.save(bad := tmp_path / "bad.npy", np.zeros(7))
    app.open("/?op=round&x=2,2").choose("Operator", "PReLU").type("x", "2,2").main.get_by_text("Upload .npy").click()
    app.settle().upload(good).upload(bad)
    expect(app.main).to_contain_text(re.compile("bad.npy was refused.*x comes from good.npy"))
    wanted = tilescope.run({"op": "prelu", "inputs": {"x": [2, 2]}}, data={"x": x}).output
    assert np.array_equal(np.load(app.download("Download y.npy")), wanted)

    app.choose("Operator", "Round")
    expect(app.main).to_contain_text("Until a file is given, x has")
    app.back().press("Findings", role="tab").press("Output", role="tab")
    expect(app.main).to_contain_text("x comes from good.npy")
    app.press("Remove")
    expect(app.main).not_to_contain_text("good.npy")


def test_an_upload_is_converted_openly_and_never_to_infinity(app, tmp_path):
    np.save(large := tmp_path / "large.npy", np.linspace(1e4, 1e5, 60, dtype=np.float32))
    np.save(small := tmp_path / "small.npy", np.linspace(0, 1, 60, dtype=np.float32))
    app.open("/?op=round&dtype=float16&x=60&view.values=upload").upload(large)
    expect(app.main).to_contain_text("large.npy was refused. 23 of its 60 values would overflow float16")
    app.upload(small)
    expect(app.main).to_contain_text("converted from float32 to float16, which rounds 58 of 60 values")


def test_the_report_shows_what_the_screen_does(app, tmp_path):
    np.save(weight := tmp_path / "weight.npy", np.full(13, np.inf, np.float32))
    for values in ("special", "upload"):
        app.open(f"/?op=prelu&x=2,13&view.values={values}")
        if values == "upload":
            app.upload(weight, nth=1)
        verdict = app.main.get_by_text("from the definition.").inner_text()
        (saved := tmp_path / "report.html").write_bytes(app.download("Report").read_bytes())
        app.page.goto(saved.as_uri(), timeout=90_000)
        expect(app.page.locator("body")).to_contain_text(verdict)
        expect(app.page.locator(".js-plotly-plot:has(.heatmaplayer image)")).to_have_count(6)
