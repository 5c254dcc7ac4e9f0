"""The last lesson's steps, done as it gives them: write an operator, break it, and let the hunt find the line."""

import re
import shlex
from pathlib import Path

import pytest

from tilescope.cli import main
from tilescope.lessons import course
from tilescope.model import registry

BLOCKS = re.findall(r"```(\w+)\n(.*?)```", course().lessons["your-operator"].afterword, re.DOTALL)
BRIEFLY = ["--tries", "10", "--dtype", "float32", "--max-elements", "100000"]


@pytest.mark.parametrize(
    ("blocks", "file", "call"),
    [
        (BLOCKS[:3], "my_op.py", "core.load"),
        pytest.param(BLOCKS[3:6], "my_add/op_kernel/my_add.cpp", "DataCopyPad(x,", marks=pytest.mark.cpp),
    ],
    ids=["python", "cpp"],
)
def test_the_hunt_names_the_line(blocks, file, call, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_own", {})
    (_, writing), (_, breaking), (_, hunting) = blocks
    assert [main(shlex.split(line)[1:]) for line in writing.splitlines()] == [0] * writing.count("\n")

    old, new = (line[2:] for line in breaking.splitlines())
    source = Path(file).read_text()
    assert source.count(old) == 1
    Path(file).write_text(source.replace(old, new))
    lines = source.splitlines()

    assert main([*shlex.split(hunting)[1:], *BRIEFLY]) == 1
    named = re.findall(rf"{Path(file).name}:(\d+)", capsys.readouterr().out)
    assert any(call in lines[int(number) - 1] for number in named)


@pytest.mark.cpp
def test_the_program_loses_its_tail_at_one_more_element(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (_, writing), (_, breaking), (_, running) = BLOCKS[6:]
    assert [main(shlex.split(line)[1:]) for line in writing.splitlines()] == [0, 0]
    old, new = (line[2:] for line in breaking.splitlines())
    Path("first_add.asc").write_text(Path("first_add.asc").read_text().replace(old, new))
    assert main(shlex.split(writing.splitlines()[1])[1:]) == 0
    assert main(shlex.split(running)[1:]) == 1
    assert "error: unwritten_output: No core writes 1 of the 16,385" in capfd.readouterr().err


ROW_MAX = """
from tilescope.authoring import Operator, Tiling, plain_kernel

def tiling(case, why):
    rows, width = case.inputs["x"]
    return Tiling(block_dim=min(case.cores, rows), fields={"rows": rows, "width": width})

@plain_kernel
def kernel(core):
    rows, width = core.tiling["rows"], core.tiling["width"]
    x, y = core.buffer("x", width), core.buffer("y", 1)
    for row in range(core.index, rows, core.count):
        piece, result = core.load(x, "x", row * width, width), y.alloc(1)
        result[:] = piece.max()
        core.store("y", row, result)

OPERATOR = Operator(
    name="row_max", tiling=tiling, kernel=kernel, examples={"Rows": {"inputs": {"x": [3, 10]}}},
    definition=lambda case, x: x.max(axis=1),
    output_shape=lambda case: case.inputs["x"][:1],
)
"""


def test_the_row_maximum_and_the_mistakes_on_the_way(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_own", {})
    exercise = course().lessons["your-operator"].afterword.split("**Make it")[1].split("**Now")[0]
    assert all(code in ROW_MAX for code in re.findall("`(.*?)`", exercise))

    Path("row_max.py").write_text(ROW_MAX)
    assert main(["run", "row_max", "3,10"]) == 2
    assert "Add --ops row_max.py" in capsys.readouterr().err
    assert main(["run", "row_max", "3,10", "--ops", "row_max.py"]) == 0
    assert main(["run", "row_max", "2,100000", "--ops", "row_max.py"]) == 1
    assert "UB overflow" in capsys.readouterr().out

    Path("row_max.py").write_text(re.sub("output_shape=.*", "", ROW_MAX))
    assert main(["run", "row_max", "3,10", "--ops", "row_max.py"]) == 2
    assert "output_shape=" in capsys.readouterr().err
