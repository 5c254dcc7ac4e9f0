"""What users wrote or stored with version 1.0 still loads. Lesson files have their samples in tests/lessons."""

import json
from pathlib import Path

import pytest
from own_operators import scratch  # noqa: F401

import tilescope
from tilescope.cli import main
from tilescope.formats.links import from_link

HERE = Path(__file__).parent


@pytest.mark.parametrize("name", ["my_op", "row_sum"])
def test_the_manual_s_operators(scratch, name):  # noqa: F811
    assert tilescope.load_operators(HERE / f"{name}.py") == [name]
    assert tilescope.run({"op": name, "inputs": {"x": [101, 333]}}).report.verdict == "no faults"


def test_records(capsys):
    stored = [json.loads(line) for line in (HERE / "records.jsonl").read_text().splitlines()]
    main(["run", "--cases", str(HERE / "records.jsonl"), "--json", "--transfers"])
    again = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert len(again) == len(stored)
    for old, new in zip(stored, again, strict=True):
        assert all(new.get(key) == old[key] for key in ("case", "soc", "edit", "plan") if key in old)
        assert old.get("kernel", {}).items() <= new["kernel"].items() and "note" not in new


@pytest.mark.parametrize(
    "link",
    [
        "/?op=prelu&dtype=float16&x=8,64,56,56&weight=64&cores=48&ub_bytes=196352",
        "/?op=round&dtype=float32&x=65537&decimals=0&cores=40&ub_bytes=196352&soc=910B4&edit=ubTailOfTailBlock:100",
        "/?op=minimum&dtype=int8&x1=4,5&x2=%5B%5D&cores=64&ub_bytes=253952",
        "/?op=fill&dtype=float32&dims=3,3&value=inf&cores=64&ub_bytes=253952",
    ],
)
def test_links(link):
    assert tilescope.link(*from_link(link)) == link
