"""A user's kernels in the open app: the source beside the maps, the list of verdicts, and what a save does."""

import re

import pytest
from driver import App, serving
from own_operators import PLAIN_STARTER, line_of
from playwright.sync_api import expect

CASE = "/?op=my_op&x=8192&cores=2"
LIT = """plot => {
    const unlit = [...plot._fullData.find(trace => trace.name === "unlit").z].flatMap(row => [...row]);
    return unlit.filter(strength => !strength).length / unlit.length;
}"""
# Core 1 loads its tile with a line of its own.
TWO_LOADS = re.sub(
    r"( +)(piece = core\.load.*)\n", r"\1if core.index == 0:\n\1    \2\n\1else:\n\1    \2  # the other\n", PLAIN_STARTER
)


@pytest.fixture(scope="module")
def served(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    (folder / "mine.py").write_text(PLAIN_STARTER)
    (folder / "second.py").write_text(PLAIN_STARTER.replace('"my_op"', '"second"').replace("piece + 1", "piece + 2"))
    with serving(folder, "--ops", "mine.py", "--ops", "second.py") as url:
        yield folder / "mine.py", url


@pytest.fixture
def file(served):
    served[0].write_text(PLAIN_STARTER)
    return served[0]


@pytest.fixture
def app(context, served, file):
    opened = App(context.new_page(), served[1])
    yield opened
    opened.assert_sound()


def test_source_steps_and_saves(app, file):
    app.open(f"{CASE}&view.tab=Step")
    expect(app.main).to_contain_text("loads x[0] to x[4095] (4,096 elements) into the buffer x, at mine.py")
    app.press("Next ▶")
    expect(app.main.get_by_test_id("stTabs").locator(".marked")).to_contain_text("2 * piece + 1")
    assert app.params["view.event"] == "1"

    app.press("Source", "tab")
    expect(app.main.locator(".line.marked", has_text="core.store")).to_contain_text("2 stores, 32 KiB")
    case = app.params

    file.write_text(PLAIN_STARTER.replace("-> None:", "-> None"))
    expect(app.main).to_contain_text(f"mine.py, line {line_of('def kernel', PLAIN_STARTER)}: SyntaxError")
    expect(app.page.get_by_role("progressbar")).to_have_count(0)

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


def test_a_line_lights_its_elements_and_a_tile_its_lines(app, file):
    file.write_text(TWO_LOADS)
    listing = app.open(f"{CASE}&view.tab=Findings").main.locator(".tilescope-listing")
    maps = app.plot("per_tile").bounding_box()
    assert maps["y"] + maps["height"] < 900 and maps["x"] + maps["width"] <= listing.bounding_box()["x"]

    app.press("# the other")
    assert (app.params["view.line"], app.params["view.tensor"]) == (f"mine.py:{line_of('the other', TWO_LOADS)}", "x")
    assert [app.plot(key).evaluate(LIT) for key in ("per_core", "per_tile")] == [0.5, 0.5]
    app.page.keyboard.press("Enter")
    expect(listing.locator('[aria-pressed="true"]')).to_have_count(0)

    app.settle().click_in("per_core", 0.5, 0.2)
    expect(listing.locator(".marked", has_text="core.load")).to_have_text([re.compile(r"^(?!.*the other)")])


def test_a_failing_definition_is_told_at_the_top(app, file):
    file.write_text(PLAIN_STARTER.replace("2 * x + 1", "2 * x + undefined"))
    app.open(CASE)
    expect(app.summary).to_contain_text(re.compile("not checked.*'undefined' is not defined", re.DOTALL))
    expect(app.main).not_to_contain_text("checking")


def test_a_save_starts_a_new_hunt(app, file):
    app.open("/hunt?hunt.op=my_op&hunt.tries=3&hunt.max_elements=64&hunt.seconds=3600")
    expect(app.main).to_contain_text("No fault in the cases tried")
    file.write_text(PLAIN_STARTER.replace("piece + 1", "piece + 2"))
    expect(app.main).to_contain_text("wrong_output")


def test_a_cure_does_not_wait_for_the_run_that_hangs(app, file, tmp_path):
    began, released = tmp_path / "began", tmp_path / "released"
    hang = f"open({str(began)!r}, 'w').close()\n        while not __import__('os').path.exists({str(released)!r}): "
    app.open(f"{CASE}&view.tab=Findings")
    file.write_text(PLAIN_STARTER.replace("result[:] =", f"{hang}__import__('time').sleep(0.05)\n        result[:] ="))
    try:
        while not began.exists():
            app.page.wait_for_timeout(100)
        file.write_text(PLAIN_STARTER.replace("piece + 1", "piece + 3"))
        expect(app.summary).to_contain_text("wrong output")
    finally:
        released.touch()


def test_the_app_follows_an_operator_to_its_new_name(app, file):
    app.open(CASE)
    file.write_text(PLAIN_STARTER.replace('"my_op"', '"renamed"'))
    expect(app.summary).to_contain_text("renamed, key")
    assert (app.settle().params["op"], app.params["x"]) == ("renamed", "8192")

    rows = app.press("Operators", role="link").main.locator("tbody tr")
    expect(rows).to_have_count(2)
    expect(rows.filter(has_text="renamed")).to_contain_text("✓ no faults")
    expect(rows.filter(has_text="second")).to_contain_text("✖ wrong output")
    file.write_text(PLAIN_STARTER.replace("piece + 1", "piece + 2"))
    expect(app.main).to_contain_text("2 of 2 checked · ✖ 2 with errors")
    app.main.get_by_role("link", name="my_op").click()
    expect(app.summary).to_contain_text("wrong output")
