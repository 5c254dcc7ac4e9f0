import json
import subprocess
import sys
from pathlib import Path

import pytest
from recorded import records

from tilescope.cli import left_out, main


@pytest.fixture
def command(capsys):
    def call(line):
        status = main(line.split())
        return status, *capsys.readouterr()

    return call


@pytest.mark.parametrize(
    ("line", "status", "says"),
    [
        ("plan prelu 8,64,56,56 64 --dtype float16 --soc 910B3", 0, "40 of 40 cores"),
        ("plan --dtype fp16 prelu --cores 4 8x64x56", 0, "4 of 4 cores"),
        ("run fill 1025 --attr value=7", 0, "note tiny_tail"),
        ("run round 65537", 0, "Use at most"),
        ("suggest prelu 4096,16,7", 0, "Put C last (NLC), as [28672,16]"),
        ("suggest round 2^24", 0, "No suggestion"),
        ("suggest round 65537 --json", 0, '"change":"Use at most'),
        ("run round 2^40", 0, "unchecked wrong_output"),
        (
            "run round 65537 --attr decimals=2 --cores 64 --ub 248KiB --edit ubTailOfTailBlock=100",
            1,
            "unwritten_output",
        ),
        ("run round 100 --edit dim0=5", 0, "never reads it"),
        ("run /?op=prelu&x=1,6977", 1, "oversized_padding"),
        ("plan prelu 8,64 3", 1, "64 channels"),
        ("plan prelu 8,64 --dtype int32", 1, "float32, float16 or bfloat16"),
        ("plan prelu 8,,64", 2, "axis with no size"),
        ("plan prlu 8", 2, "Did you mean prelu"),
        ("plan round 8 --attr places=1", 2, "decimals"),
        ("plan round 8 --edit nothing=1", 2, "no field"),
        ("plan --cases missing.jsonl", 2, "missing.jsonl"),
    ],
)
def test_status_and_message(command, line, status, says):
    got, out, err = command(line)
    assert got == status
    assert says in (err if status == 2 else out)


def test_a_file_gives_one_record_a_row_and_a_bad_row_stops_nothing(command, tmp_path):
    first, second = records("prelu-kernels")[:2]
    rows = [json.dumps(first), "{broken", '{"op": "matmul"}', json.dumps(second["case"])]
    (tmp_path / "cases.jsonl").write_text("\n".join(rows))
    status, out, _ = command(f"run --cases {tmp_path}/cases.jsonl --json --transfers")
    made = [json.loads(line) for line in out.splitlines()]
    assert status == 1
    assert {key: made[0][key] for key in first} == first
    assert "rejected" in made[1] and "skipped" in made[2]
    assert made[3]["kernel"] == second["kernel"]


def test_planning_loads_no_heavy_library():
    script = (
        "import sys, tilescope.cli; tilescope.cli.main(['plan', 'round', '8', '--json']);"
        "print(sorted({'streamlit', 'plotly', 'pandas', 'ml_dtypes'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.endswith("[]\n")


def test_a_folder_names_the_code_in_it_that_it_does_not_load(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "operators").mkdir()
    for line in ("new operators/add_custom --cpp", "new operators/scale", "new operators/first --asc"):
        assert command(line)[0] == 0
    (tmp_path / "operators/gen_data.py").write_text("import numpy\n")
    left_out.tell_of(Path("operators"), [Path("operators")])
    assert command("ops")[2].endswith("Add --ops operators/first.asc --ops operators/scale.py.\n")
    left_out.tell_of(Path("operators"), [Path("operators"), Path("operators/first.asc"), Path("operators/scale.py")])
    assert command("ops")[2] == ""
