"""Shapes, dtypes, sizes, links, edits and arrays as people really give them."""

import io
import random

import ml_dtypes
import numpy as np
import pytest

import tilescope
from tilescope import Case, Rejected
from tilescope.base import parse
from tilescope.base.dtypes import dtype_name
from tilescope.formats import links
from tilescope.formats.drafts import Draft
from tilescope.model.case import examples
from tilescope.values.inputs import from_npy, to_npy


@pytest.mark.parametrize(
    "text",
    [
        "8,64",
        "[8, 64]",
        "(8, 64,)",
        "8x64",
        "8 X 64",
        "8×64",
        "8 64",
        "torch.Size([8, 64])",
        "８，６４",
        "2^3*2**6",
        " 8,\t64\n",
    ],
)
def test_shapes(text):
    assert parse.shape(text) == (8, 64)


@pytest.mark.parametrize("text", ["", "8,,64", "1,024", "8.5", "2²⁰", "[8,64", "N,64", "1," * 33, "9" * 30, "1.000"])
def test_what_is_no_shape_is_refused(text):
    with pytest.raises(Rejected):
        parse.shape(text)


@pytest.mark.parametrize(
    "name", ["fp16", "half", "DT_FLOAT16", "torch.float16", " Float16 ", np.float16, np.dtype("f2")]
)
def test_dtypes(name):
    assert dtype_name(name) == "float16"


@pytest.mark.parametrize("text", ["196352", "196,352", "196352 B", "191.75KiB", "191.75 kb", "191.75k", 196352.0])
def test_ub_sizes(text):
    assert parse.byte_count(text) == 196352


def test_defaults_and_names_ignore_case():
    assert Case("PReLU", inputs={"X": "8,64,5"}).to_dict() == {
        "op": "prelu",
        "dtype": "float32",
        "inputs": {"x": [8, 64, 5], "weight": [64]},
        "attrs": {},
        "cores": 48,
        "ub_bytes": 196352,
    }
    case = Case("UpsampleNearest", inputs={"x": [1, 4, 2]}, attrs={"output_size": 8}, soc="ascend910b3")
    assert (case.attrs["format"], case.cores, case.what_if) == ("NLC", 40, None)
    assert "950" in Case("round", inputs={"x": [1] * 25}, soc="910B1").what_if


def test_every_example_survives_its_link():
    for operator in tilescope.operators().values():
        for case in examples(operator).values():
            assert links.from_link(tilescope.link(case, {"block_dim": 1})) == (case, {"block_dim": "1"})


def test_a_weight_that_followed_the_channels_goes_on_following():
    draft = Draft.of([("op", "prelu"), ("x", "2,19"), ("weight", "19")])
    assert draft.with_values({"x": "oops"}).with_values({"x": "2,7"}).values["weight"] == "7"
    assert draft.with_values({"weight": "1"}).with_values({"x": "2,7"}).values["weight"] == "1"


def test_npy_files():
    values = np.array([1.5, -2], ml_dtypes.bfloat16)
    np.save(file := io.BytesIO(), values)
    assert from_npy(file.getvalue()).tolist() == from_npy(to_npy(values)).tolist() == [1.5, -2]
    np.save(pickled := io.BytesIO(), np.array([{}]))
    for content in (pickled.getvalue(), b"", file.getvalue()[:-1]):
        with pytest.raises(Rejected, match="file of numbers"):
            from_npy(content)


def test_data_is_read_in_any_layout_but_never_changed():
    case = {"op": "round", "dtype": "int32", "inputs": {"x": [2, 3]}}
    x = np.arange(6, dtype=">i8").reshape(3, 2).T
    assert tilescope.run(case, {"x": x}).output.tolist() == x.tolist()
    for data in ({"x": x.T}, {"x": x + 0.5}, {"x": [1, 2]}, {"z": x}, {"x": ["a"] * 6}, {"x": [2**31] * 6}):
        with pytest.raises(Rejected):
            tilescope.run(case, data)


def test_fuzzed_links_give_a_plan_or_a_message():
    rng, outcomes = random.Random(0), set()
    seeds = [
        links.to_params(case, dict(rng.sample(sorted(tilescope.plan(case).tiling.items()), 1)))
        for operator in list(tilescope.operators().values())[:7]
        for case in examples(operator).values()
    ]
    scraps = [
        *",;x^*-+.e[](){}:= 019\0²٣",
        "nan",
        "inf",
        "1e999",
        "9" * 19,
        "2^63",
        "[" * 900,
        "true",
        "1/0",
        "KiB",
        "\ud800",
    ]
    for _ in range(3000):
        params = list(rng.choice(seeds))
        at = rng.randrange(len(params))
        name, value = params[at]
        cut = rng.randint(0, len(value))
        params[at] = (
            name,
            value[:cut] + "".join(rng.choices(scraps, k=rng.randint(0, 2))) + value[cut + rng.randint(0, 3) :],
        )
        try:
            outcomes.add(type(tilescope.plan(*links.from_params(params))))
        except Rejected as error:
            assert len(str(error)) < 700 and "Error" not in str(error), params
            outcomes.add(Rejected)
    assert outcomes == {tilescope.Plan, Rejected}
