"""An element dropped anywhere from a long sum or maximum, or taken twice, is a wrong output. Places are seeded."""

import random

import numpy as np
import pytest
from own_operators import scratch  # noqa: F401
from plain_kernels import errors, kernel

import tilescope
from tilescope.authoring import Buffer, Operator, Program, Tiling
from tilescope.model import registry

pytestmark = pytest.mark.usefixtures("scratch")
SIZE, TILE = 40_000, 8000
DTYPES = ["float32", "float16", "bfloat16", "int32", "uint8"]
# What becomes of the values `v` before they are reduced, how they are, and what the operator then gives.
REDUCTIONS = {
    "max": ("v", "max", "total"),
    "min": ("v.copy()", "min", "total"),
    "mean": ("v.astype(np.float32)", "sum", f"total / {SIZE}"),
    "squares": ("np.square(v.astype(np.float32))", "sum", f"np.sqrt(total / {SIZE})"),
    "largest size": ("np.abs(v.astype(np.float32))", "max", "total"),
    "logsumexp": ("np.exp(np.minimum(v.astype(np.float32), 20))", "sum", "np.log(total)"),
}
# Ways to leave out element k of the last axis.
DROPS = [
    "np.concatenate([v[..., :k], v[..., k + 1 :]], axis=-1)",
    "np.delete(v, k, axis=-1)",
    "v[..., np.arange(v.shape[-1]) != k]",
    "v.take(np.r_[:k, k + 1 : v.shape[-1]], axis=-1)",
]


def definition(reduction):
    before, how, after = REDUCTIONS[reduction]
    total = f"({before}).astype(float).{how}(-1, keepdims=True)"
    return f"lambda case, v: (lambda total: {after})({total})"


def plain(reduction, dtype, dropped, drop):
    before, how, after = REDUCTIONS[reduction]
    body = f"""
        tile, totals = core.buffer("tile", {TILE}), core.buffer("totals", {SIZE // TILE}, "float32")
        for number in range({SIZE // TILE}):
            v, k = core.load(tile, "x", number * {TILE}, {TILE}), {dropped} - number * {TILE}
            v = {before}
            totals[number] = ({drop} if 0 <= k < {TILE} else v).{how}()
        total, result = totals.{how}(), core.buffer("result", 1, "bfloat16")
        result[0] = {after}
        core.store("y", 0, result)
        """
    declared = f'output_shape=lambda case: [1], output_dtype="bfloat16", definition={definition(reduction)}'
    return kernel(body, declared).run([SIZE], dtype=dtype)


def nests(reduction, dtype, dropped, drop):
    before, how, after = REDUCTIONS[reduction]
    kept = drop if dropped >= 0 else "v"
    compute = f"lambda v: (lambda total: {after})((lambda v: {kept})({before}).{how}(-1, keepdims=True))"
    compute = eval(compute, {"np": np, "k": dropped})

    def tile(io, row):
        io.store("y", row, 1, compute, io.load("x", row * SIZE, SIZE).whole())

    operator = Operator(
        name="own",
        dtypes=[dtype],
        tiling=lambda case, why: Tiling(1, {}),
        kernel=lambda launch: Program([Buffer("x", 4 * SIZE), Buffer("y", 32)], lambda core: [range(2)], tile),
        definition=eval(definition(reduction)),
        output_shape=lambda case: (2, 1),
        output_dtype="bfloat16",
        examples={},
    )
    with registry.adding({"own": operator}):
        return tilescope.run({"op": "own", "inputs": {"x": [2, SIZE]}})


@pytest.mark.parametrize("run", [plain, nests])
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_a_drop_at_a_random_place(reduction, dtype, run):
    draw = random.Random(f"{reduction} {dtype} {run.__name__}")
    dropped, drop = draw.randrange(SIZE), draw.choice(DROPS)
    assert list(errors(run(reduction, dtype, dropped, drop))) == ["wrong_output"]
    assert not errors(run(reduction, dtype, -1, drop))


def tile_by_tile(how, tiles, ignored, dtype):
    body = f"""
        tile, results = core.buffer("tile", 500), []
        for number in range({tiles}):
            results.append(core.load(tile, "x", number * 500, 500).{how}())
        result = core.buffer("result", 1)
        result[0] = {how}(one for number, one in enumerate(results) if number != {ignored})
        core.store("y", 0, result)
        """
    declared = f"output_shape=lambda case: [1], definition=lambda case, x: x.{how}(keepdims=True)"
    return kernel(body, declared).run([tiles * 500], dtype=dtype)


@pytest.mark.parametrize("dtype", ["float32", "int32"])
@pytest.mark.parametrize("how", ["max", "min"])
def test_a_tile_whose_result_is_read_into_a_scalar_and_ignored(how, dtype):
    for ignored in random.Random(how + dtype).sample(range(1, 59), 3):
        assert list(errors(tile_by_tile(how, 60, ignored, dtype))) == ["wrong_output"]
    assert tile_by_tile(how, 60, -1, dtype).report.verdict == "no faults"
    assert list(tile_by_tile(how, 70, -1, dtype).unchecked) == ["wrong_output"]


def rows(steps, defined, shape="[3, 4000]", inputs=""):
    body = f"""
        k = {random.Random(steps).randrange(1, 3990)}
        a = core.load(core.buffer("a", size), "x", 0, size).reshape(3, -1).astype(np.float32)
        {steps}
        result = core.buffer("result", values.size)
        result[:] = values.ravel()
        core.store("y", 0, result)
        """
    definition = f"lambda case, x, *w: (lambda a: {defined})(x.astype(np.float32))"
    return kernel(body, f"output_shape=lambda case: {shape}, {inputs} definition={definition}").run(
        [3, 4000], dtype="bfloat16"
    )


EXP = "e = np.exp(a - a.max(1, keepdims=True))"
SOFTMAX = "(lambda e: e / e.sum(1, keepdims=True))(np.exp(a - a.max(1, keepdims=True)))"
LOAD_W = 'a = a - core.load(core.buffer("w", size), "w", 0, size).reshape(3, -1).astype(np.float32)'
ALL_BUT_K = "(np.arange(4000) != k)"
WITH_W = 'inputs=[Input("x"), Input("w", follows=lambda shapes: shapes["x"])],'


@pytest.mark.parametrize(
    ("steps", "more"),
    [
        (f"{EXP}; values = e / (e[:, :k].sum(1) + e[:, k + 1 :].sum(1))[:, None]", [SOFTMAX]),
        (f"{EXP}; values = e / (e[:, : k + 1].sum(1) + e[:, k:].sum(1))[:, None]", [SOFTMAX]),
        ("values = (a[:, : k + 1].sum(1) + a[:, k:].sum(1)) / 4000", ["a.mean(1)", [3]]),
        ("a[1, k] = a[1, k - 1]; values = a.max(1)", ["a.max(1)", [3]]),
        ("values = a.max(1, where=np.arange(4000) != k, initial=-np.inf)", ["a.max(1)", [3]]),
        ("values = np.where(np.arange(4000) != k, a, -np.inf).max(1)", ["a.max(1)", [3]]),
        ("values = np.delete(a.T.copy(), k, 0).max(0)", ["a.max(1)", [3]]),
        ("values = np.delete(np.maximum(a[:, ::2], a[:, 1::2]), k // 2, 1).max(1)", ["a.max(1)", [3]]),
        ("values = np.array([max(row[i] for i in range(4000) if i != k) for row in a])", ["a.max(1)", [3]]),
        ("values = np.delete(a[:, :3995], k, 1).max(1)", ["a[:, :3995].max(1)", [3]]),
        (
            f"{LOAD_W}; values = np.delete(a * a, k, 1).sum(1) / 4000",
            ["np.square(a - w[0].astype(np.float32)).mean(1)", [3], WITH_W],
        ),
        (
            "values = np.delete(a, k, 1).max(1)",
            ["a.max(1)", [3], 'inputs=[Input("x", within=lambda case: (20, 30))],'],
        ),
        (f"values = (a * {ALL_BUT_K}).mean(1)", ["a.mean(1)", [3]]),
        (f"values = (a * {ALL_BUT_K}).max(1)", ["a.max(1)", [3]]),
        (f"values = np.sqrt((a * a * {ALL_BUT_K}).mean(1))", ["np.sqrt((a * a).mean(1))", [3]]),
        ("values = np.array([sum(v for i, v in enumerate(row) if i != k) for row in a.tolist()])", ["a.sum(1)", [3]]),
        ("values = np.delete(np.asarray(a), k, 1).sum(1) / 4000", ["a.mean(1)", [3]]),
    ],
    ids=[
        *("softmax", "twice in a softmax", "twice in a mean", "overwritten", "masked", "selected", "transposed"),
        *("folded", "scalar loop", "beside unused ones", "two inputs", "stated range"),
        *("mean times 0", "maximum times 0", "squares times 0", "ignored scalar", "after asarray"),
    ],
)
def test_other_ways_to_lose_one(steps, more):
    assert list(errors(rows(steps, *more))) == ["wrong_output"]


@pytest.mark.parametrize(
    ("steps", "more"),
    [
        (f"{EXP}; values = e / (e[:, :k].sum(1) + e[:, k:].sum(1))[:, None]", [SOFTMAX]),
        ("values = a[:, ::7].max(1)", ["a[:, ::7].max(1)", [3]]),
        ("values = np.maximum(a[:, : k + 5].max(1), a[:, k:].max(1))", ["a.max(1)", [3]]),
        ("values = (a[:, :-2] + a[:, 1:-1] + a[:, 2:]) / 3", ["(a[:, :-2] + a[:, 1:-1] + a[:, 2:]) / 3", [3, 3998]]),
        ("values = (a * a).mean(1) - a.mean(1) ** 2", ["a.var(1)", [3]]),
        ("values = np.sort(a, 1)[:, -5:]", ["np.sort(a, 1)[:, -5:]", [3, 5]]),
    ],
    ids=["softmax", "gather", "overlapping maxima", "halo", "variance", "top five"],
)
def test_uneven_use_that_the_definition_agrees_with(steps, more):
    assert rows(steps, *more).report.verdict == "no faults"


@pytest.mark.parametrize(
    ("steps", "defined", "left"),
    [
        ("values = np.delete(np.asarray(a), k, 1).max(1)", "a.max(1)", ["wrong_output"]),
        ("values = np.array([max(row[:k] + row[k + 1 :]) for row in a.tolist()])", "a.max(1)", ["wrong_output"]),
        ("values = np.array([sum(row) for row in a.tolist()])", "a.sum(1)", []),
        ("values = np.asarray(a).sum(1)", "a.sum(1)", []),
        ("values = np.array([row.max() for row in a])", "a.max(1)", []),
    ],
)
def test_what_cannot_be_followed_is_unchecked_unless_it_is_a_sum(steps, defined, left):
    run = rows(steps, defined, [3])
    assert (run.report.status, list(run.unchecked)) == (0, left)


def test_with_too_many_accesses_to_follow_a_reduction_is_unchecked(monkeypatch):
    monkeypatch.setattr("tilescope.kernels.watching._MOST_BYTES", 1000)
    assert list(plain("max", "float32", -1, "v").unchecked) == ["wrong_output"]
