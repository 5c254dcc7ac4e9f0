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
        pytest.param(BLOCKS[3:], "my_add/op_kernel/my_add.cpp", "DataCopyPad(x,", marks=pytest.mark.cpp),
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
