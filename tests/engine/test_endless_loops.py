"""A user's Python that does not end is stopped with its line, on any thread."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from own_operators import STARTER, line_of, scratch  # noqa: F401

import tilescope
from tilescope.base.errors import OperatorError

pytestmark = pytest.mark.usefixtures("scratch")
SPIN = "def spin():\n    while True:\n        try: sum(range(99))\n        except Exception: pass\n"


def verdict():
    tilescope.load_operators("mine.py")
    return tilescope.run({"op": "my_op", "inputs": {"x": [64]}}).report.verdict


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    total =", "    spin()\n    total ="),
        ("lambda case, x: 2", "lambda case, x: spin() or 2"),
        ("lambda x: 2", "lambda x: spin() or 2"),
        ("OPERATOR =", "spin()\nOPERATOR ="),
        ("rank=-1", "output_shape=lambda case: spin()"),
    ],
)
def test_it_is_stopped_and_mending_brings_it_back(old, new, monkeypatch):
    assert old in STARTER
    monkeypatch.setenv("TILESCOPE_PYTHON_SECONDS", "0.2")
    Path("mine.py").write_text(SPIN + STARTER.replace(old, new))
    with ThreadPoolExecutor(1) as thread:
        with pytest.raises(OperatorError, match=r"mine.py, line [23]: the code has not ended after 0.2 s"):
            thread.submit(verdict).result()
        monkeypatch.delenv("TILESCOPE_PYTHON_SECONDS")
        Path("mine.py").write_text(STARTER)
        assert thread.submit(verdict).result() == "no faults"


def test_code_can_be_traced_after_a_loop_was_stopped():
    """As a hunt traces a plain kernel's lines."""
    program = """import sys
from tilescope.base.stalls import Deadline, Stalled
try:
    with Deadline(0.01):
        while True: pass
except Stalled:
    sys.settrace(lambda *_: None)
    print((lambda: "traced")())"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60).stdout == b"traced\n"
