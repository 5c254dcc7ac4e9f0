"""A user's operator: the manual's walk-through, `tilescope new`, and the mistakes that authors make."""

import dataclasses
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from own_operators import BLOCKS, MANUAL, ROOT, ROW_SUM, STARTER, changed, line_of, scratch  # noqa: F401

import tilescope
from tilescope import authoring
from tilescope.cli import main
from tilescope.cost import estimate

pytestmark = pytest.mark.usefixtures("scratch")
RUN = ["run", "my_op", "300,1000", "--ops", "mine.py"]
TAIL = "np.where(index == tiles - 1, tail, length)"
DEFINITION = "lambda case, x: 2 * x + 1"
COMPUTE = "lambda x: 2 * x + 1, x"


def test_the_walk_through_runs_as_written(capsys):
    statuses = []
    for language, title, text in BLOCKS:
        if language == "sh":
            capsys.readouterr()
            for line in text.splitlines():
                statuses.append(main(shlex.split(line, comments=True)[1:]))
                assert statuses[-1] == line.endswith("# exits 1"), line
        elif language == "diff":
            old, new = (line[1:] for line in text.splitlines())
            source = Path(title).read_text()
            assert old in source
            Path(title).write_text(source.replace(old, new))
        elif title == "output":
            assert text in capsys.readouterr().out
        elif title:
            Path(title).write_text(text)
        elif language == "python":
            assert text == Path("scale.py").read_text()
    assert statuses.count(1) == 2


def test_the_reference_covers_every_name():
    arguments = [field.name for field in dataclasses.fields(authoring.Operator) if field.init and field.repr]
    missing = [name for name in (*authoring.__all__, *arguments) if f"`{name}" not in MANUAL]
    assert [name for name in missing if f"## {name}" not in MANUAL] == []
    used = {name for file in ROOT.glob("ops/**/*.py") for name in re.findall(r"\belementwise\.\w+", file.read_text())}
    assert [name for name in used if f"`{name}" not in MANUAL] == []


@pytest.mark.parametrize("name", ["prelu", "Textbook_Add"])
def test_an_operator_may_take_a_built_in_one_s_place(name, capsys):
    assert main(["new", name]) == 0
    assert main(["run", name, "5000", "--ops", f"{name}.py", "--json"]) == 0
    assert json.loads(capsys.readouterr().out.splitlines()[-1])["plan"]["tiling"].keys() == {"tiles", "length", "tail"}
    assert [listed.lower() for listed in tilescope.operators()].count(name.lower()) == 1


def test_new_writes_a_short_working_operator():
    assert main(["new", " Twice.py"]) == 0
    assert len(Path("Twice.py").read_text().splitlines()) <= 42
    assert tilescope.load_operators("Twice.py") == ["Twice"]
    x = np.arange(5000, dtype=np.float32)
    run = tilescope.run({"op": "twice", "inputs": {"x": [5000]}}, {"x": x})
    assert run.faults == [] and np.array_equal(run.output, 2 * x + 1)
    assert [path.name for path in Path().iterdir()] == ["Twice.py"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("mine", "exists"), ("2x", "not a name"), ('a"b', "not a name"), ("", "not a name"),
     ("copy", "Python module"), ("nowhere/op", "no folder")],
)  # fmt: skip
def test_new_refuses(name, cause, capsys):
    Path("mine.py").write_text("precious")
    assert main(["new", name]) == 2
    assert cause in capsys.readouterr().err
    assert [path.read_text() for path in Path().iterdir()] == ["precious"]


@pytest.mark.parametrize(
    ("old", "new", "at", "says"),
    [
        ("-> Tiling:", "-> Tiling", "def tiling", "SyntaxError"),
        ("import numpy as", "import nump as", "import nump", "No module"),
        ("    return Tiling(", "    return dict(", "def tiling", "returns Tiling("),
        ("    return Program", "    Program", "def kernel", "returns Program("),
        ('"tail": tail', '"tail": str(tail)', "def tiling", "tail holds a str"),
        ('"tail": tail', '"tail": tail, "big": 2**70', "def tiling", "64 bits"),
        ("min(case.cores, tiles)", "tiles // 1000", "def tiling", "block_dim is 0"),
        ("ceil_div(total, length)", "total / length", "return Program", "not /"),
        ('"x", index * length', '"x", index * length / 1', "io.load", "use // for /"),
        ("length * launch.itemsize", "length * 32 / 8", "def kernel", "use // for /"),
        (TAIL, "min(length, tail + index)", "min(length", "np.minimum"),
        (TAIL, "tail if index == tiles - 1 else length", "tail if", "np.where"),
        (', "tail": tail', "", "launch.tiling", "'tail'. Check that the tiling sets"),
        (COMPUTE, "2 * x + 1", "io.store", "no values yet"),
        (COMPUTE, "lambda x: x.sum(axis=1), x", "io.store", "keepdims"),
        (DEFINITION, "lambda case, x: x.sum(axis=0)", "definition=", "gives the shape (1000,)"),
        (DEFINITION, "lambda x: x", "definition=", "argument"),
        ('{"x": [300, 1000]}', '{"z": [300]}', "OPERATOR", "example 'With a tail': my_op has no input 'z'"),
        ('{"With a tail": {"inputs": {"x": [300, 1000]}}}', "{}", "OPERATOR", "at least one"),
        ("rank=-1", "dtypes='float16'", "OPERATOR", "list"),
        ("rank=-1", "inputs=['x']", "OPERATOR", "Input"),
        ("rank=-1", "chip='910'", "OPERATOR", "not a chip"),
        ("rank=-1", "tolerance=0.001", "OPERATOR", "tolerance"),
        ("rank=-1", "axes=lambda case: ['rows']", "OPERATOR", "each axis"),
        ("rank=-1", "inputs=[Input('cores')]", "OPERATOR", "is taken"),
        ("rank=-1", "attrs=[Attr('k', 'integer')]", "attrs=", "kind is"),
        ("rank=-1", "fields=[Field('tials')]", "def tiling", "tials is declared, but"),
        ("OPERATOR =", "sys.exit(0)\nOPERATOR =", "sys.exit", "calls sys.exit"),
        ("    total =", "    sys.exit(0)\n    total =", "sys.exit", "calls sys.exit"),
        (COMPUTE, "lambda x: sys.exit(0), x", "sys.exit", "calls sys.exit"),
    ],
)
def test_a_mistake_is_reported_with_its_file_and_line(old, new, at, says, capsys):
    source = "import sys\nfrom tilescope.authoring import Attr, Field, Input\n" + changed(old, new)
    Path("mine.py").write_text(source)
    assert main(RUN) != 0
    said = "".join(capsys.readouterr())
    assert f"mine.py, line {line_of(at, source)}: " in said and says in said


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"tail": tail', '"tail": np.int32(tail), "starts": np.arange(3), "more": (np.int64(1), 2), "share": 0.5'),
        ("min(case.cores, tiles)", "np.minimum(case.cores, tiles), key=np.int64(3)"),
        ("rank=-1", "dtypes=['fp32', 'half']"),
    ],
)
def test_numpy_values_and_other_spellings_work(old, new, capsys):
    Path("mine.py").write_text(changed(old, new))
    assert main([*RUN, "--json", "--edit", "tail=992"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert record["plan"]["tiling"]["length"] == 4096 and record["kernel"]["faults"] == []


def test_a_file_that_fails_to_load_leaves_the_last_good_one():
    Path("mine.py").write_text(STARTER)
    tilescope.load_operators("mine.py")
    good = tilescope.operators()["my_op"]
    Path("mine.py").write_text(changed('{"x": [300', '{"z": [300'))
    with pytest.raises(tilescope.Rejected):
        tilescope.load_operators("mine.py")
    assert tilescope.operators()["my_op"] is good


def test_a_folder_loads_as_a_package():
    Path("mine").mkdir()
    Path("mine/parts.py").write_text(STARTER)
    Path("mine/__init__.py").write_text("from .parts import OPERATOR\n")
    assert tilescope.load_operators("mine") == ["my_op"]


def test_a_row_sum_gives_sums_and_a_short_load_is_caught():
    Path("sums.py").write_text(ROW_SUM)
    tilescope.load_operators("sums.py")
    case, x = {"op": "row_sum", "dtype": "int32", "inputs": {"x": [70, 640]}}, np.arange(70 * 640).reshape(70, 640)
    run = tilescope.run(case, {"x": x})
    assert run.faults == [] and np.array_equal(run.output, x.sum(axis=1))
    assert tilescope.run(tilescope.plan(case, {"width": 639})).faults == ["wrong_output"]
    narrow = tilescope.plan(case | {"inputs": {"x": [70, 64]}})
    assert estimate(run.plan).busy["vector"] == pytest.approx(10 * estimate(narrow).busy["vector"])
