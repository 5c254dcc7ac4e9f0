"""Users' operator files, for the tests that load them."""

import re
from pathlib import Path

import pytest

from tilescope.model import registry

ROOT = Path(__file__).parent.parent
STARTER = (ROOT / "tests" / "released" / "my_op.py").read_text(encoding="utf-8")  # as the first release wrote it
PLAIN_STARTER = (ROOT / "tilescope" / "cli" / "starter.py").read_text(encoding="utf-8")
MANUAL = "".join(
    (ROOT / "docs" / f"{page}.md").read_text("utf-8") for page in ("own-operator", "loop-nests", "authoring")
)
BLOCKS = re.findall(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', MANUAL, re.DOTALL | re.MULTILINE)
ROW_SUM = next(text for _, title, text in BLOCKS if title == "row_sum.py")


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """An empty working folder, and a registry that forgets what the test loads."""
    monkeypatch.setattr(registry, "_own", {})
    monkeypatch.chdir(tmp_path)
    return tmp_path


def changed(old, new):
    assert old in STARTER
    return STARTER.replace(old, new)


def line_of(text, source):
    return source[: source.index(text)].count("\n") + 1
