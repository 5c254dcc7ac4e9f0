"""Comments and --ignore, on a plain kernel in Python."""

import json

import pytest

import tilescope
from tilescope.cli import main

OPERATOR = """from tilescope.authoring import Operator, Tiling, plain_kernel

@plain_kernel
def kernel(core):
    total = core.tiling["total"]
    if total > 10**6:
        return
    tile = core.load(core.buffer("tile", 64), "x", 0, total)
    core.store("y", 0, tile[: max(1, total - 1)])  # {comment}
    {last}

def tiling(case, why):
    return Tiling(1, dict(total=case.sizes["x"]))

OPERATOR = Operator(name="short", tiling=tiling, kernel=kernel, examples=dict(first=dict(inputs=dict(x=[16]))))
"""


def call(folder, *more, comment="", last=""):
    (folder / "short.py").write_text(OPERATOR.format(comment=comment, last=last))
    return main(["run", "short", "16", "--ops", str(folder / "short.py"), *more])


def test_a_comment_silences_only_the_findings_that_it_names(tmp_path, capsys):
    assert call(tmp_path, comment="tilescope: ignore[write_overlap]") == 1
    assert call(tmp_path, comment="tilescope:ignore[ write_overlap, Unwritten-Output ]") == 0
    assert "findings silenced" in capsys.readouterr().out


def test_the_flag_silences_everywhere_and_only_for_that_command(tmp_path, capsys):
    assert call(tmp_path, "--ignore", "unwritten_output", "--json") == 0
    record = json.loads(capsys.readouterr().out)
    assert (record["kernel"]["faults"], record["silenced"][0]["name"]) == ([], "unwritten_output")
    assert "unwritten_output" in tilescope.run({"op": "short", "inputs": {"x": [16]}}).faults
    assert call(tmp_path, "--ignore", "unwriten_output") == 2
    assert "Did you mean unwritten_output?" in capsys.readouterr().err


def test_a_silenced_crash_is_no_pass(tmp_path):
    assert call(tmp_path, last="1 / 0  # tilescope: ignore[crash]") == 3


def test_a_hunt_tells_the_lines_that_it_did_not_reach(tmp_path):
    call(tmp_path)
    with tilescope.ignoring("unwritten_output"):
        found = tilescope.hunt("short", max_elements=16, tries=5)
    assert [*map(str, found.tried.unreached)] == ["short.py:7"] and found.silenced
    with pytest.raises(tilescope.Rejected, match="no finding 'all'"), tilescope.ignoring("all"):
        pass
