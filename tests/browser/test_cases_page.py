"""The Cases page, with a user's own file."""

import csv
import json
from pathlib import Path

from playwright.sync_api import expect

FILES = Path(__file__).parents[1] / "formats/case_files/files"
FILE = (
    "My shapes\r\nID;Op;dtype;x;edit\r\n"
    "=cmd;round;;4096;ubTailOfTailBlock:100\r\n"
    "**narrow**;prelu;fp16;1,512,7,7\r\n"
    "<b>same</b>;PReLU;half;1x512x7x7\r\n"
    "第一层;abs;;100\r\n"
    "other;conv2d;;8\r\n"
).encode("gbk")


def upload(app, name, content):
    app.page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})


def ids(app):
    return app.main.locator(".tilescope-table tbody td:nth-child(2)")


def test_a_file_is_surveyed_opened_in_explore_and_kept(app):
    app.open("/cases?cases.cores=20")
    upload(app, "notes.txt", b"hello")
    expect(app.main).to_contain_text("no known kind")
    upload(app, "mine.csv", FILE)
    expect(app.main).to_contain_text("5 rows: 3 distinct cases (1 with errors, 1 with warnings, 1 ok), and 1 skipped.")
    expect(app.main).to_contain_text("Tilescope has no operator 'conv2d'")
    expect(app.main).to_contain_text("that none of its rows takes")
    expect(ids(app)).to_have_text(["=cmd", "**narrow**, <b>same</b>", "第一层"])
    expect(app.main.locator(".tilescope-table")).to_contain_text("910B2 · 20 cores (what-if)")

    assert app.settle().page.get_by_label("Download as CSV").first.evaluate("e => e.offsetWidth") == 0
    with open(app.download("Table as CSV"), encoding="utf-8-sig") as file:
        lines = [(line["id"], line["rows"]) for line in csv.DictReader(file)]
    assert lines == [("'=cmd", "1"), ("**narrow**", "2"), ("第一层", "1")]
    first = json.loads(app.download("Cases as JSON Lines").read_text().splitlines()[0])
    assert (first["case"]["cores"], first["edit"]) == (20, {"ubTailOfTailBlock": 100})

    app.press("Launches").press("Launches")
    app.main.get_by_role("gridcell", name="Abs float32").click()
    expect(app.main).to_contain_text("第一层 · Abs")
    app.settle().press("Open in Explore")
    expect(app.field("x")).to_have_value("100")
    assert (app.settle().params["op"], app.params["cores"]) == ("abs", "20")

    for come_back in (app.page.go_back, lambda: app.press("Explore", role="link").press("Cases", role="link")):
        come_back()
        expect(ids(app)).to_have_text(["**narrow**, <b>same</b>", "=cmd", "第一层"])
        expect(app.main.get_by_role("row", selected=True)).to_contain_text("第一层")
        expect(app.field("Cores")).to_have_value("20")
    app.settle().press("Close the file")
    expect(app.main).to_contain_text("Check a whole file of cases")


def test_filters_hold_for_the_downloads_and_a_suggestion_opens_in_compare(app):
    upload(app.open("/cases"), "mine.csv", FILE)
    expect(ids(app)).to_have_count(3)
    app.settle().choose("Finding", "tiny transfers")
    expect(ids(app)).to_have_count(1)
    assert len(app.download("Cases as JSON Lines").read_text().splitlines()) == 1
    app.choose("Status", "error")
    expect(app.main).to_contain_text("No case passes")
    app.choose("Status", "all").choose("Operator", "PReLU").press("Compare")
    assert (app.params["x"], app.params["cores"], app.params["b.cores"]) == ("1,512,7,7", "48", "2")


def test_a_profile_offers_the_chips_that_fit(app):
    upload(app.open("/cases"), "profile.csv", (FILES / "profile.csv").read_bytes())
    expect(app.main).to_contain_text("up to 48 blocks")
    app.settle().main.get_by_text("910B1", exact=True).click()
    expect(app.main.locator(".tilescope-table")).to_contain_text("910B1 · 48 cores (what-if)")


def test_findings_suggest_a_change_or_say_that_there_is_none(app):
    app.open("/?op=round&x=2^22&view.tab=Findings")
    expect(app.main).to_contain_text("No suggestion")
    app.open("/?op=prelu&x=4096,16,7&view.tab=Findings")
    expect(app.main).to_contain_text("Put C last")
    app.press("Compare")
    assert (app.params["x"], app.params["b.x"]) == ("4096,16,7", "28672,16")
