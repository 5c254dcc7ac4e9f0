"""Learn, the Timeline tab and a user's own operator, in a browser."""

import json

from driver import App, serving
from own_operators import changed, line_of
from playwright.sync_api import expect


def test_a_student_predicts_sees_and_opens_the_case_in_explore(app):
    app.open("/learn").main.get_by_role("radio", name="128").click()
    expect(app.main).to_contain_text("Transfers: 24")
    app.settle().page.get_by_text("9. Cliffs").click()
    expect(app.main).to_contain_text("Cores used: 31 of 48")
    app.settle().type("Your prediction", "lots")
    expect(app.main).to_contain_text("'lots' is not a whole number")
    app.type("Your prediction", "40")
    expect(app.main).to_contain_text("Not quite: it is 1.")
    expect(app.main).to_contain_text("x = [1,64,14,14]: key 4")
    app.settle().press("Open in Explore")
    expect(app.field("x")).to_have_value("1,64,14,14")
    app.settle().press("Learn", role="link")
    expect(app.main).to_contain_text("Not quite: it is 1.")


def test_a_puzzle_is_solved_and_back_returns_to_it(app):
    app.open("/learn?lesson=padded-length&set.row=11")
    expect(app.main).to_contain_text("The link sets row to '11'")
    expect(app.main).to_contain_text("out of bounds")
    app.main.get_by_role("radio", name="10", exact=True).click()
    expect(app.main).to_contain_text("Solved.")
    app.settle().press("Next")
    expect(app.main).to_contain_text("forgotten second buffer")
    assert app.params == {"lesson": "second-buffer"}
    app.page.go_back()
    expect(app.main).to_contain_text("Solved.")


def test_the_timeline_shows_any_window_and_exports_it(app):
    app.open("/?op=fill&dims=2^40&view.tab=Timeline&view.core=3&view.tiles=4")
    expect(app.main).to_contain_text("Estimated time: about 2.82 s. Limit: memory.")
    app.type("From tile", "500,000")
    expect(app.main).to_contain_text("Core 3: tiles 500,000 to 500,003")
    events = json.loads(app.download("Download a Perfetto trace").read_text())["traceEvents"]
    assert {event["args"]["tile"] for event in events if event["name"] == "store"} == set(range(500000, 500004))


def test_a_users_operator_in_explore(browser, tmp_path):
    source = changed("    length =", "    assert total != 13, '<b>unlucky</b>'\n    length =")
    (tmp_path / "mine.py").write_text(source)
    with serving(tmp_path, "--ops", "mine.py") as url, browser.new_context() as context:
        app = App(context.new_page(), url).open()
        expect(app.main).to_contain_text("no faults")
        expect(app.main).to_contain_text("who stores each part of y [300,1000]")
        app.type("x", "13")
        expect(app.main).to_contain_text(f"mine.py, line {line_of('assert', source)}: AssertionError: <b>unlucky</b>")
        app.assert_sound()
