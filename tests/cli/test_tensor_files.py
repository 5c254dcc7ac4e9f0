import json

import numpy as np
import pytest

import tilescope
from tests.cpp_operators import change, starter
from tilescope.cli import main

X = np.linspace(-40, 40, 3000, dtype=np.float32).reshape(3, 1000)
ROUND = ["run", "round", "3,1000"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.tofile("x.bin")
    X.astype(np.float16).tofile("half.bin")
    np.save("x.npy", X)
    np.save("y.npy", np.rint(X).astype(np.float64))


@pytest.mark.parametrize("data", ["x=x.bin", "X=x.npy"])
def test_right_values_pass(data):
    assert main([*ROUND, "--data", data, "--expect", "y=y.npy"]) == 0


def test_a_difference_is_wrong_output_with_its_place(capsys):
    golden = np.rint(X) * np.float32(1 + 2e-5)
    golden[2, 5] += 1
    golden.tofile("golden.bin")
    assert main([*ROUND, "--data", "x=x.bin", "--expect", "y=golden.bin", "--json"]) == 1
    record = json.loads(capsys.readouterr().out)
    wrong = record["findings"][0]
    assert record["kernel"]["faults"] == ["wrong_output"]
    assert (wrong["amount"], wrong["tensor"], wrong["start"], "y[2,5] is 13.0" in wrong["message"]) == (
        1,
        "y",
        2005,
        True,
    )


def test_whole_numbers_must_be_equal():
    case = {"op": "minimum", "dtype": "int32", "inputs": {"x1": [2], "x2": [2]}}
    data = {"x1": [10**6, 2], "x2": [10**7, 1]}
    assert tilescope.run(case, data, expect={"y": [10**6, 1]}).faults == []
    assert tilescope.run(case, data, expect={"y": [10**6 + 1, 1]}).faults == ["wrong_output"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--data x=half.bin", "has 6,000 B, but x is [3,1000] in float32, which is 12,000 B. That is 2 B for each"),
        ("--data x.bin", "NAME=FILE, such as x=x.bin"),
        ("--data y=x.bin", "inputs are x"),
        ("--data x=x.bin --data x=x.npy", "twice"),
        ("--data x=absent.bin", "absent.bin"),
        ("--data x=x.bin --expect x=x.bin", "outputs are y"),
        ("--expect y=y.npy", "give data for x"),
    ],
)
def test_a_wrong_file_names_its_cause(options, cause, capsys):
    assert main([*ROUND, *options.split()]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(("flag", "value"), [("--data x", 1e6), ("--data x=half.bin --expect y", 9e9)])
def test_values_that_would_overflow_are_refused(flag, value, capsys):
    np.save("large.npy", np.full(X.shape, value))
    assert main([*ROUND, "--dtype", "float16", *f"{flag}=large.npy".split()]) == 2
    assert "3,000 of its 3,000 values would overflow float16" in capsys.readouterr().err
    with pytest.raises(tilescope.Rejected, match="1 of its 2 values would overflow"):
        tilescope.run({"op": "abs", "dtype": "float16", "inputs": {"x": [2]}}, {"x": [value, "inf"]})


@pytest.mark.parametrize("saved_as", [np.uint16, np.int16])
def test_bfloat16_may_be_saved_as_its_bits(saved_as, capsys):
    np.save("bits.npy", np.array([0xBFC0, 0x4020], np.uint16).view(saved_as))
    assert main(["run", "abs", "2", "--dtype", "bf16", "--data", "x=bits.npy", "--json"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["y"] == [1.5, 2.5] and "bits of bfloat16" in printed.err


@pytest.mark.cpp
def test_a_golden_file_judges_a_kernel_that_has_no_definition(tmp_path, capsys):
    folder = starter(tmp_path)
    for beside in tmp_path.glob("*.tilescope.py"):
        beside.unlink()
    (X + X).tofile("z.bin")
    call = ["run", "add_custom", "3,1000", "--ops", str(folder), "--data", "x=x.bin", "--data", "y=x.npy"]
    assert main([*call, "--expect", "z=z.bin"]) == 0
    assert "Verdict: no faults" in capsys.readouterr().out
    change(folder / "op_kernel/add_custom.cpp", "Add(z,", "Mul(z,")
    assert main([*call, "--expect", "z=z.bin"]) == 1
    assert "op_kernel/add_custom.cpp:" in capsys.readouterr().out.partition("error wrong_output")[2]
