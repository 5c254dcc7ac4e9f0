"""Tilescope installed outside the checkout: the app, a lesson and a report."""

import os
import shutil
import subprocess
import sys

import pytest
from driver import ROOT, App, serving
from playwright.sync_api import expect


def call(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_works_from_any_folder(source, browser, tmp_path, monkeypatch):
    copy, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".venv", ".git", "*_cache", "__pycache__", "tests"))
    if source == "wheel":
        call(sys.executable, "-m", "hatchling", "build", "--target", "wheel", cwd=copy)
        (package,) = (copy / "dist").glob("*.whl")
    else:
        for step in ("init", "add --all", "-c user.name=test -c user.email=test@example.invalid commit -m copy"):
            call("git", *step.split(), cwd=copy)
        package = f"git+{copy.as_uri()}"
    call(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        site,
        package,
    )
    shutil.rmtree(copy)
    monkeypatch.setitem(os.environ, "PYTHONPATH", str(site))
    assert str(site) in call(
        sys.executable, "-c", "import tilescope.model.registry as r; print(r.APP_ROOT)", cwd=tmp_path
    )

    command = site / "bin" / "tilescope"
    call(command, "report", "round", "65537", "-o", "round.html", cwd=tmp_path)
    assert "43 of 64 cores" in (tmp_path / "round.html").read_text()
    with serving(tmp_path, command=[command], root=site) as url, browser.new_context() as context:
        app = App(context.new_page(), url).open("/learn")
        expect(app.main.locator(".js-plotly-plot").first).to_be_visible()
        app.press("Explore", role="link")
        expect(app.summary).to_contain_text("no faults")
        app.assert_sound()
