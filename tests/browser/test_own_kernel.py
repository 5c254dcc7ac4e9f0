"""A user's plain kernel in the open app: its source, its events, and what a save does."""

from driver import App, serving
from own_operators import PLAIN_STARTER, line_of
from playwright.sync_api import expect


def test_source_steps_and_saves(context, tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(PLAIN_STARTER)
    with serving(tmp_path, "--ops", "mine.py") as url:
        app = App(context.new_page(), url).open("/?op=my_op&x=8192&cores=2&view.tab=Step")
        expect(app.main).to_contain_text("loads x[0] to x[4095] (4,096 elements) into the buffer x, at mine.py")
        app.press("Next ▶")
        expect(app.main.get_by_test_id("stTabs").locator(".marked")).to_contain_text("2 * piece + 1")
        assert app.params["view.event"] == "1"

        app.press("Source", "tab")
        expect(app.main.locator(".line.marked", has_text="core.store")).to_contain_text("2 stores, 32 KiB")
        case = app.params

        file.write_text(PLAIN_STARTER.replace("-> None:", "-> None"))
        expect(app.main).to_contain_text(f"mine.py, line {line_of('def kernel', PLAIN_STARTER)}: SyntaxError")

        file.write_text(PLAIN_STARTER.replace("piece + 1", "peice + 1"))
        expect(app.summary).to_contain_text(f"mine.py:{line_of('2 * piece', PLAIN_STARTER)}: ")
        expect(app.summary).to_contain_text("'peice' is not defined")

        file.write_text(PLAIN_STARTER.replace("piece + 1", "piece + 2; print('<b>hello</b>')"))
        expect(app.main.locator(".tilescope-source .finding.error")).to_contain_text("wrong output")
        expect(app.main).to_contain_text("── Core 1 ──\n<b>hello</b>")
        assert app.main.locator(".tilescope-source code b").count() == 0

        file.write_text(PLAIN_STARTER)
        expect(app.main.locator(".tilescope-source .finding.error")).to_have_count(0)
        assert app.settle().params == case
        app.assert_sound()
        app.page.close()
