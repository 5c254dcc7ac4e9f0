"""Every command and snippet in the docs runs, and what the docs list is what there is."""

import io
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import tilescope
import tilescope.figures
from tilescope.cli import main
from tilescope.model import registry

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
# The walk-through has a test of its own; CI runs the README's set-up, and test_installed starts the app.
RUN_ELSEWHERE = {"own-operator.md"}
SET_UP = ("python3 -m venv", ".venv/bin/python -m benchmarks")


def run_line(line, monkeypatch):
    words = shlex.split(line, comments=True)
    if words[0].endswith("tilescope") and not {"|", "<", ">", "&&"} & set(words):
        monkeypatch.setattr(sys, "stdin", io.StringIO())
        return main(words[1:])
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    return subprocess.run(["bash", "-o", "pipefail", "-c", line]).returncode


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(
            page,
            id=page.name,
            marks=[pytest.mark.cpp]
            if page.name in ("cpp-operators.md", "ci.md", "own-tests.md", "programs.md", "cube.md")
            else [],
        )
        for page in PAGES
        if page.name not in RUN_ELSEWHERE
    ],
)
def test_blocks_run(page, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_own", {})
    names = {}
    command_end = 0
    for block in BLOCK.finditer(page.read_text()):
        language, title, text = block.groups()
        if title:
            Path(title).parent.mkdir(exist_ok=True)
            Path(title).write_text(text)
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif language == "sh":
            capfd.readouterr()
            command_end = block.end()
            for line in (line for line in text.splitlines() if not line.startswith(SET_UP)):
                assert run_line(line, monkeypatch) == int(line.partition("# exits ")[2] or 0), line
        else:
            assert language == "text"
            if block.start() == command_end + len("\n\n"):  # it shows some of what those commands print
                printed = " ".join(capfd.readouterr().out.split())
                assert [line for line in text.splitlines() if " ".join(line.split()) not in printed] == []


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:|/)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])


def test_no_page_passes_1500_words():
    lengths = {page.name: len(page.read_text("utf-8").split()) for page in [*PAGES, ROOT / "CHANGELOG.md"]}
    assert {name: words for name, words in lengths.items() if words > 1500} == {}


def test_every_operator_is_listed_under_the_chips_that_ship_it(monkeypatch):
    monkeypatch.setattr(registry, "_own", {})
    lines = (ROOT / "docs/operators.md").read_text().splitlines()
    for name, operator in tilescope.operators().items():
        line = next(line for line in lines if f"`{name}`" in line)
        assert re.findall(r"A2|A3|950", line) == list(operator.families), name


def test_every_public_name_is_described():
    text = (ROOT / "docs/api.md").read_text()
    assert [name for name in tilescope.__all__ + tilescope.figures.__all__ if not re.search(rf"`{name}\b", text)] == []
