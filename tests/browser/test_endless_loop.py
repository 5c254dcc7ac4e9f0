"""An endless loop in a user's Python does not freeze the page."""

from driver import App, serving
from own_operators import PLAIN_STARTER, line_of
from playwright.sync_api import expect

LOOPS = [
    PLAIN_STARTER.replace("    total =", "    while True: pass\n    total ="),
    PLAIN_STARTER.replace("2 * x + 1,", "all(True for _ in iter(int, 1)),  # while True"),
]


def test_it_is_told_with_its_line_and_mending_brings_the_page_back(context, tmp_path, monkeypatch):
    monkeypatch.setenv("TILESCOPE_PYTHON_SECONDS", "1")
    file = tmp_path / "mine.py"
    file.write_text(PLAIN_STARTER)
    with serving(tmp_path, "--ops", "mine.py") as url:
        app = App(context.new_page(), url).open("/?op=my_op&x=8192&cores=2")
        for source in LOOPS:
            file.write_text(source)
            expect(app.main).to_contain_text(f"line {line_of('while True', source)}: the code has not ended")
            file.write_text(PLAIN_STARTER)
            expect(app.summary).to_contain_text("no faults")
        app.assert_sound()
        app.page.close()
