"""A program in the app: its constants, its tiling data, and a save."""

import pytest
from driver import App, serving
from playwright.sync_api import expect

from tilescope.cli import main

pytestmark = pytest.mark.cpp


def test_constants_edits_and_saves(context, tmp_path):
    file = tmp_path / "first_add.asc"
    assert main(["new", str(file)]) == 0
    source = file.read_text()
    with serving(tmp_path, "--ops", file.name) as url:
        app = App(context.new_page(), url).open()
        expect(app.summary).to_contain_text("first_add")
        expect(app.field("x")).to_have_attribute("placeholder", "20011")

        app.type("TOTAL_LENGTH", "16385")
        expect(app.field("x")).to_have_attribute("placeholder", "16385")
        assert app.params["set:TOTAL_LENGTH"] == "16385" and file.read_text() == source

        app.type("BLOCK_DIM", "8; int x")
        expect(app.page.get_by_test_id("stSidebar").get_by_role("alert")).to_contain_text("BLOCK_DIM")
        app.type("BLOCK_DIM", "")

        file.write_text(source.replace("(TOTAL_LENGTH + BLOCK_DIM - 1) / BLOCK_DIM", "TOTAL_LENGTH / BLOCK_DIM"))
        expect(app.summary).to_contain_text("unwritten output", timeout=90_000)
        app.settle().press("Why this plan", "tab")
        expect(app.main).to_contain_text("1 of 16385 elements are wrong")
        app.assert_sound()
