"""The Cases page, with a user's own file."""

import csv
import json

from playwright.sync_api import expect

FILE = (
    "\ufeffMy shapes\r\nID;Op;dtype;x;edit\r\n"
    "=cmd;round;;4096;ubTailOfTailBlock:100\r\n"
    "**narrow**;prelu;fp16;1,64,14,14\r\n"
    "same;PReLU;half;1x64x14x14\r\n"
    "other;conv2d;;8\r\n"
).encode()


def upload(app, name, content):
    app.page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})


def test_a_file_is_surveyed_opened_in_explore_and_kept(app):
    app.open("/cases?cases.cores=20")
    upload(app, "wide.csv", FILE.decode().encode("utf-16"))
    expect(app.main).to_contain_text("not UTF-8")
    upload(app, "mine.csv", FILE)
    expect(app.main).to_contain_text("4 rows: 2 distinct cases (1 with errors, 1 with warnings), and 1 skipped.")
    expect(app.main).to_contain_text("Tilescope has no operator 'conv2d'")
    expect(app.main).to_contain_text("that none of its rows takes")

    assert app.settle().page.get_by_label("Download as CSV").first.evaluate("e => e.offsetWidth") == 0
    with open(app.download("Table as CSV"), encoding="utf-8-sig") as file:
        assert [(line["id"], line["rows"]) for line in csv.DictReader(file)] == [("'=cmd", "1"), ("**narrow**", "2")]
    first = json.loads(app.download("Cases as JSON Lines").read_text().splitlines()[0])
    assert (first["case"]["cores"], first["edit"]) == (20, {"ubTailOfTailBlock": 100})

    app.main.get_by_test_id("stDataFrame").first.click(position={"x": 16, "y": 77})  # the second row's check box
    expect(app.main).to_contain_text("**narrow** · PReLU")
    app.settle().press("Open in Explore")
    expect(app.field("x")).to_have_value("1,64,14,14")
    assert (app.settle().params["op"], app.params["cores"]) == ("prelu", "20")

    app.press("Cases", role="link")
    expect(app.main).to_contain_text("mine.csv")
    expect(app.field("Cores")).to_have_value("20")
    app.press("Close the file")
    expect(app.main).to_contain_text("Check a whole file of cases")
