"""The planner against recorded calls of CANN's own. With -s, the last test prints how often they agree."""

import gzip
import json
import subprocess
from math import ceil
from pathlib import Path

import pytest

from tilescope.cpp.build import toolchain
from tilescope.cpp.build.cache import folder_of
from tilescope.model.matmul_plans import FIELDS

pytestmark = pytest.mark.cpp
with gzip.open(Path(__file__).parents[2] / "reference" / "matmul-tilings.jsonl.gz") as lines:
    RECORDED = [json.loads(line) for line in lines]
HEAD = """#include <cstdio>
#include "host/matmul_tiling.h"
using namespace matmul_tiling;
namespace tilescope::host {
fe::PlatFormInfos& Platform() { static fe::PlatFormInfos info{NpuArch::DAV_2201, 48, 196352}; return info; }
MatmulAnswers& MatmulPlans() { static MatmulAnswers answers; return answers; }
void Log(char, Place, std::initializer_list<Logged>) {}
void MatmulPlanned(Place, const std::vector<MatmulFields>& plans) {
    for (auto& plan : plans) { for (int field : plan) std::printf("%d ", field); std::printf(";"); }
}
}
"""
SCOPES = {"DT_": "DataType", "FIRST": "MatrixTraverse", "N": "CubeFormat", "": "TPosition"}
SHARE, BASE = ("singleCoreM", "singleCoreN", "singleCoreK"), ("baseM", "baseN", "baseK")


def written(value):
    if not isinstance(value, str):
        return json.dumps(value)
    return next(f"{scope}::{value}" for start, scope in SCOPES.items() if value.startswith(start))


def plans_for(questions):
    """Each is a class and the calls of its setters."""
    blocks = []
    for kind, calls in questions:
        setters = "".join(f"t.{name}({', '.join(map(written, values))}); " for name, *values in calls)
        blocks.append(f'{{ {kind} t; {setters} t.GetTiling(tiling); std::puts(""); }}')
    unit = HEAD + "int main() { TCubeTiling tiling;\n" + "\n".join(blocks) + "}"
    source = folder_of({"plans.cpp": unit}) / "plans.cpp"
    program = toolchain.build("Planning", source, ["-std=c++17", f"-I{toolchain.INCLUDE}"], "plans").path
    said = subprocess.run([program], capture_output=True, text=True, check=True).stdout.split("\n")[:-1]
    return [[dict(zip(FIELDS, map(int, plan.split()), strict=False)) for plan in line.split(";")[:-1]] for line in said]


def asking(*calls, formats="ND"):
    types = [[f"Set{side}Type", "GM", formats, "DT_FLOAT16"] for side in "AB"]
    return "MultiCoreMatmulTiling", [*types, ["SetDim", 24], ["SetOrgShape", 1000, 3000, 512], *calls]


# Setters that the records lack.
OTHERS = {
    "range": asking(["SetSingleRange", 400, 500, -1, 200, 100, -1]),
    "aligned": asking(["SetAlignSplit", 96, 160, -1]),
    "bases": asking(["SetSplitRange", 64, 96, 32, 32, 48, 32]),
    "fractals": asking(formats="NZ"),
    "empty": asking(["SetShape", 0, 16, 16]),
}


@pytest.fixture(scope="module")
def answers():
    return plans_for([*((one["class"], one["calls"]) for one in RECORDED), *OTHERS.values()])


def setters_of(record):
    return {name: values for name, *values in record["calls"]}


def test_every_plan_obeys_the_setters_and_fits_the_chip(answers):
    for record, plans in zip(RECORDED, answers, strict=False):
        said = setters_of(record)
        size = {"DT_FLOAT": 4, "DT_INT8": 1}.get(said["SetAType"][2], 2)
        l1, l0c, *_ = (room if room > 0 else 2**19 for room in said.get("SetBufferSpace", (-1, -1)))
        for plan in plans:
            for setter, fields in (("SetSingleShape", SHARE), ("SetFixSplit", BASE)):
                assert all(value in (-1, plan[name]) for name, value in zip(fields, said.get(setter, ()), strict=False))
            if "SetTraverse" in said:
                assert plan["iterateOrder"] == ("FIRSTM", "FIRSTN").index(said["SetTraverse"][0])
            m, n, k = (ceil(whole / plan[name]) for whole, name in zip(said["SetShape"], SHARE, strict=True))
            assert m * n * k <= plan["usedCoreNum"] <= said.get("SetDim", [1])[0] or "SetSingleShape" in said
            assert k == 1 or "EnableMultiCoreSplitK" in said
            m, n, k = (plan[name] for name in BASE)
            assert m % 16 == n % 16 == k * size % 32 == 0
            assert max(m * plan["dbL0A"], n * plan["dbL0B"]) * k * size <= 2**16
            assert 4 * m * n <= min(l0c, 2**17)
            assert (m * plan["depthA1"] + n * plan["depthB1"]) * k * size <= plan["shareL1Size"] <= l1
            assert plan["depthA1"] / (plan["stepM"] * plan["stepKa"]) in (1, 2)
            assert plan["depthB1"] / (plan["stepN"] * plan["stepKb"]) in (1, 2)


def test_ranges_and_alignments_are_obeyed_too(answers):
    plans = dict(zip(OTHERS, answers[len(RECORDED) :], strict=True))
    assert {name for name in plans if not plans[name]} == {"empty"}
    assert all(200 <= one["singleCoreM"] <= 400 and 100 <= one["singleCoreN"] <= 500 for one in plans["range"])
    assert all(one["singleCoreM"] % 96 == one["singleCoreN"] % 160 == 0 for one in plans["aligned"])
    assert all(32 <= one["baseM"] <= 64 and 48 <= one["baseN"] <= 96 and one["baseK"] == 32 for one in plans["bases"])
    assert all(one["singleCoreM"] % 16 == one["singleCoreN"] % 16 == 0 for one in plans["fractals"])


def test_both_orders_are_tried_unless_one_is_set(answers):
    for record, plans in zip(RECORDED, answers, strict=False):
        if plans and "SetTraverse" not in setters_of(record):
            assert {plan["iterateOrder"] for plan in plans} == {0, 1}


def test_the_first_plan_is_often_canns(answers):
    pairs = list(zip(RECORDED, answers, strict=False))
    planned = [(record, plans[0]) for record, plans in pairs if plans and not record["returns"]]
    free = [pair for pair in planned if setters_of(pair[0]).get("SetDim", [1])[0] > 1]
    free = [pair for pair in free if "SetSingleShape" not in setters_of(pair[0])]

    def agreeing(among, fields):
        return sum(all(record["tiling"][name] == plan[name] for name in fields) for record, plan in among), len(among)

    figures = {
        "split between cores": agreeing(free, SHARE),
        "base block": agreeing(planned, BASE),
        "refused or not": (sum(bool(record["returns"]) != bool(plans) for record, plans in pairs), len(pairs)),
    }
    print(figures)
    assert all(agree > total / 2 for agree, total in figures.values())
    assert len(planned) == sum(not record["returns"] for record in RECORDED)
