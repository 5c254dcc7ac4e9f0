"""The Timeline tab and a user's own operator, in a browser."""

import json

from driver import App, serving
from own_operators import changed, line_of
from playwright.sync_api import expect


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
