"""The high-level calls that work on rows, against values worked out from the API reference."""

import numpy as np
import pytest
from cpp_operators import errors, load_probe
from native_kernels import Snippets

import tilescope

pytestmark = pytest.mark.cpp

X = np.random.default_rng(5).uniform(-3, 3, 256).astype(np.float32)
A, B = X[:128].astype(float).reshape(4, 32), X[128:].astype(float).reshape(4, 32)
GAMMA, BETA = B[0], B[1]
PEAKS = A.max(1, keepdims=True)
SUMS = np.exp(A - PEAKS).sum(1, keepdims=True)
SHARES = np.exp(A - PEAKS) / SUMS
BOTH = np.c_[A, B]
DOTS = (A * B).sum(1, keepdims=True)
WHOLES = np.rint(A * 30)


def normalised(rows):
    return (rows - rows.mean(1, keepdims=True)) / np.sqrt(rows.var(1, keepdims=True) + 0.5)


def slopes_of(loss):
    return np.transpose([(loss(A + step) - loss(A - step)) / 2e-6 for step in np.eye(32) * 1e-6])


def quantised(scale, offset):
    return np.rint(np.float16(A) * np.float16(scale) + np.float16(offset))


def in_blocks(figures):
    return np.tile(figures, 8)


def around(statements):
    """a and b are 4 x 32 floats. The results are d, and then p and q."""
    return f"""auto a = In<float>(x, 128), b = In<float>(x, 128, 128), d = Ub<float>(128);
auto p = Ub<float>(32), q = Ub<float>(32), r = Ub<float>(32); auto t = Ub<uint8_t>(128); auto h = Ub<half>(128);
auto bytes = Ub<int8_t>(128); auto ints = Ub<int32_t>(128); SoftMaxShapeInfo shape{{4, 32, 4, 32}};
Muls(d, a, 30, 128); Cast(ints, d, RoundMode::CAST_RINT, 128); Cast(bytes, ints, RoundMode::CAST_NONE, 128);
Duplicate(d, 0, 128); Duplicate(p, 0, 32); Duplicate(q, 0, 32);
{statements}
Out(y, d, 128); Out(y, p, 32, 128); Out(y, q, 32, 160);"""


FROM_BYTES = "Cast(d, bytes, RoundMode::CAST_NONE, 128);"
FROM_HALVES = "Cast(d, h, RoundMode::CAST_NONE, 128);"
TOP = np.argsort(-A[:, :30], 1)[:, :3]
CALLS = {  # the statements, and how d, p and q begin
    "SoftMax": (
        "SoftMax<float, true, false, false, SOFTMAX_DEFAULT_CFG>(d, p, q, a, t, {}, shape);",
        [SHARES, in_blocks(SUMS), in_blocks(PEAKS)],
    ),
    "SimpleSoftMax": (
        "SoftMax(d, p, q, a, {}, shape); SimpleSoftMax(d, p, q, b, {}, shape);",
        [np.exp(B - PEAKS) / SUMS],
    ),
    "AdjustSoftMaxRes": (
        """SoftMax(d, p, q, a, {}, shape); Duplicate(q[8], 2, 8);
        p.SetValue(0, AdjustSoftMaxRes(d, q, 0x40000000, 7, shape));""",
        [np.where([[0], [1], [0], [0]], 7, SHARES), 1],
    ),
    "LogSoftMax": ("LogSoftMax(d, p, q, a, t, LogSoftMaxTiling{}, shape);", [np.log10(SHARES), in_blocks(SUMS)]),
    "SoftmaxFlashV2": (
        """SoftmaxFlashV2(d, p, r, a, q, p, r, {}, shape);
        SoftmaxFlashV2<float, true>(d, p, r, b, q, p, r, t, {}, shape);""",
        [
            np.exp(B - BOTH.max(1, keepdims=True)),
            in_blocks(np.exp(BOTH - BOTH.max(1, keepdims=True)).sum(1, keepdims=True)),
            in_blocks(np.exp(PEAKS - BOTH.max(1, keepdims=True))),
        ],
    ),
    "SoftmaxFlashV2, packed": (
        """static constexpr SoftmaxConfig packed{false, 0, 0, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC};
        SoftmaxFlashV2<float, false, false, false, false, packed>(d, p, q, a, r, p, q, {}, shape);""",
        [np.exp(A - PEAKS), SUMS, PEAKS],
    ),
    "SoftmaxGrad": (
        "SoftmaxGrad(d, a, b, {}, false, shape); SoftmaxGradFront(p, a, b, t, {}, shape);",
        [(A - DOTS) * B, in_blocks(DOTS)],
    ),
    "RmsNorm": (
        "RmsNorm(d, a, b, t, 0.5f, {2, 2, 32, 32});",
        [A / np.sqrt((A * A).mean(1, keepdims=True) + 0.5) * GAMMA],
    ),
    "LayerNorm": (
        "LayerNorm(d, p, q, a, b, b[32], 0.5f, LayerNormTiling{1, 4, 32, 32});",
        [normalised(A) * GAMMA + BETA, A.mean(1), A.var(1)],
    ),
    "LayerNorm with reciprocals": (
        """static constexpr LayerNormConfig no_beta{true};
        LayerNorm<float, float, false, no_beta>(d, p, q, a, b, b, 0.5f, t, {4, 30, 32}, {});""",
        [
            np.pad(normalised(A[:, :30]) * GAMMA[:30], ((0, 0), (0, 2))),
            A[:, :30].mean(1),
            (A[:, :30].var(1) + 0.5) ** -0.5,
        ],
    ),
    "DeepNorm": (
        "DeepNorm(d, p, q, a, b, b[32], b, 2, 0.5f, {1, 4, 32, 32});",
        [normalised(2 * A + B) * GAMMA + BETA, (2 * A + B).mean(1), (2 * A + B).var(1)],
    ),
    "LayerNormGrad": (
        """auto scores = Ub<float>(128); LayerNorm(d, p, q, a, b, b, 0.5f, LayerNormTiling{1, 4, 32, 32});
        LayerNormGrad(d, scores, b, a, q, p, b, 0.5f, {1, 4, 32, 32});
        LayerNormGradBeta(p, q, scores, b, t, {1, 4, 32, 32});""",
        [slopes_of(lambda rows: (normalised(rows) * GAMMA * B).sum(1)), (normalised(A) * B).sum(0), B.sum(0)],
    ),
    "Normalize": (
        "Duplicate(q, 3.5f, 4); Normalize(d, p, b, q, a, b, b[32], 0.5f, {4, 32, 32});",
        [(A - B[0, :4, None]) / 2 * GAMMA + BETA, [0.5] * 4],
    ),
    "GroupNorm": (
        "GroupNorm(d, p, q, a, b, b[32], 0.5f, {2, 8, 8, 2, 4});",
        [normalised(A).reshape(2, 8, 8) * GAMMA[:8, None] + BETA[:8, None], A.mean(1), A.var(1)],
    ),
    "Welford": (
        """for (int i = 0; i < 4; ++i) WelfordUpdate(d, d[32], d, d[32], a[32 * i], {1, 32, 32, 1.0f / (i + 1)});
        WelfordFinalize(p, q, d, d[32], t, {4, 32, 4, 32, 0, 0, 1.0f / 32, 1.0f / 128});""",
        [[A.mean(0), 4 * A.var(0)], A.mean(), A.var()],
    ),
    "Welford with a tail": (
        """WelfordUpdate(d, d[32], d, d[32], a, {1, 32, 32, 1});
        WelfordUpdate(d, d[32], d, d[32], a[32], {1, 32, 8, 0.5});
        WelfordFinalizePara para{2, 32, 2, 8, 1, 24, 1.0f / 32, 1.0f / 40}; WelfordFinalize(p, q, d, d[32], para);
        Duplicate(ints, 1, 32); Duplicate(ints, 2, 8); WelfordFinalize(r, d[64], d, d[32], ints, para);
        Copy(d, d[64], 1);""",
        [X[:40].var(), X[:40].mean(), X[:40].var()],
    ),
    "AscendQuant": (f"AscendQuant(bytes, a, t, 50.0f, 1.0f); {FROM_BYTES}", [quantised(50, 1).clip(-128, 127)]),
    "AscendQuant by channel": (
        f"AscendQuant<int8_t, float>(bytes, a, b, b[32], 32, 32, 128); {FROM_BYTES}",
        [quantised(GAMMA, BETA)],
    ),
    "AscendQuant by whole tensors": (
        f"b.SetSize(32); AscendQuant<float, false>(bytes, a, t, b, 2); {FROM_BYTES}",
        [quantised(GAMMA, 2)],
    ),
    "AscendDequant": ("AscendDequant(d, ints, b, {1, 128, 32});", [WHOLES * GAMMA]),
    "AscendDequant of part of each row": (
        "AscendDequant(d, ints, 0.5f, t, {4, 32, 20});",
        [np.pad(WHOLES[:, :20] / 2, ((0, 0), (0, 12)))],
    ),
    "AscendDequant by 64-bit scales": (
        "AscendDequant(d, ints, b.ReinterpretCast<uint64_t>(), {4, 32, 32});",
        [WHOLES * X[128:192:2]],
    ),
    "AscendAntiQuant": (
        f"AscendAntiQuant<int8_t, half, false>(h, bytes, 2, 0.5, t, 4); {FROM_HALVES}",
        [WHOLES / 2 + 1],
    ),
    "AscendAntiQuant by groups": (
        "AscendAntiQuant<int8_t, float, false>(d, bytes, b[64], b, 4, {2, 32, 2, 32});",
        [(WHOLES + B[[2, 2, 3, 3]]) * B[[0, 0, 1, 1]]],
    ),
    "AscendAntiQuant, transposed": (
        "AscendAntiQuant<int8_t, float, true>(d, bytes, b, t, 32, {4, 1, 4, 1});",
        [WHOLES * B[0, :4, None]],
    ),
    "CastDequant": (
        f"SetDeqScale(half(0.25)); CastDequant<half, int32_t, false>(h, ints, 128); {FROM_HALVES}",
        [WHOLES / 4],
    ),
    "AddDeqRelu": (
        f"SetDeqScale(half(-0.25)); AddDeqRelu(h, ints, ints, 128); {FROM_HALVES}",
        [np.maximum(-WHOLES / 2, 0)],
    ),
    "int4": (
        f"""Muls(a, a, 4, 128); auto packed = t.ReinterpretCast<int4b_t>();
        Cast(packed[64], a, RoundMode::CAST_FLOOR, 128);
        Cast(h, packed[64], RoundMode::CAST_NONE, 128); {FROM_HALVES} p.SetValue(0, t.GetValue(32) % 16);""",
        [np.floor(A * 4).clip(-8, 7), np.floor(A[0, 0] * 4).clip(-8, 7) % 16],
    ),
    "DropOut": (
        "Relu(bytes, bytes, 128); DropOut(d, b, bytes.ReinterpretCast<uint8_t>(), 0.5f, {2, 16, 32});",
        [np.where(WHOLES[:2, :16] > 0, 2 * GAMMA.reshape(2, 16), 0)],
    ),
    "DropOut by bits": (
        "DropOut(d, b, bytes.ReinterpretCast<uint8_t>(), 0.5f, {4, 32, 4});",
        [np.unpackbits(WHOLES[0, :16].astype(np.int8).view(np.uint8), bitorder="little") * 2 * B.ravel()],
    ),
    "DataCopy of slices": (
        """SliceInfo from[] = {{0, 31, 16, 1, 32}, {1, 3, 1, 1, 4}}, to[] = {{0, 15, 0, 1, 16}, {0, 1, 0, 1, 2}};
        PipeBarrier<PIPE_ALL>(); DataCopy(d, Gm<float>(x), to, from, 2); PipeBarrier<PIPE_ALL>();""",
        [A[1::2][:, np.r_[:8, 24:32]]],
    ),
    "Pad": (
        "Pad(d, a, {1, 2, 9}, t, {8, 5, 5}); UnPad(p, b, {0, 3}, {4, 8});",
        [np.pad(X[:40].reshape(8, 5), ((0, 0), (1, 2)), constant_values=9), GAMMA.reshape(4, 8)[:, :5]],
    ),
    "TopK": (
        """Duplicate(ints, 0, 32); TopK(d, ints, a, {}, {}, t, 3, {}, {4, 32, 30});
        Cast(p, ints, RoundMode::CAST_NONE, 32);""",
        [np.pad(np.take_along_axis(A, TOP, 1), ((0, 0), (0, 5))), np.pad(TOP, ((0, 0), (0, 5)))],
    ),
    "TopK, small": (
        """auto chosen = r.ReinterpretCast<int32_t>();
        TopK<float, true, false, false, TopKMode::TOPK_NSMALL>(d, chosen, a, ints, {}, 3, {}, {4, 32, 32}, false);
        Cast(p, chosen, RoundMode::CAST_NONE, 12);""",
        [np.sort(A)[:, :3], np.sort(WHOLES)[:, :3]],
    ),
    "Sort": (
        """auto order = r.ReinterpretCast<uint32_t>(); static constexpr SortConfig down{SortType::RADIX_SORT, true};
        Sort(d, a, 128); Sort<float, false, down>(q, order, b, t, 32); Cast(p, order, RoundMode::CAST_NONE, 32);""",
        [np.sort(A, None), np.argsort(-GAMMA), -np.sort(-GAMMA)],
    ),
    "Broadcast of rank 3": (
        """uint32_t to[] = {2, 8, 8}, from[] = {2, 1, 8}; BroadcastTiling tiling;
        GetBroadcastTilingInfo<float>(3, to, from, false, tiling); Broadcast<float>(d, a, to, from, &tiling);""",
        [np.broadcast_to(X[:16].reshape(2, 1, 8), (2, 8, 8))],
    ),
}
UNSET = {  # the last row comes from bytes that nothing wrote
    "SoftMax": "SoftMax(d, d, {}, shape);",
    "RmsNorm": "RmsNorm(d, d, b, 0.5f, {1, 4, 32, 32});",
    "TopK": "TopK(d, ints, d, {}, {}, 32, {}, {4, 32, 32});",
}
BODIES = {name: around(statements) for name, (statements, _) in CALLS.items()}
BODIES |= {
    f"unset {name}": around(f"d = Ub<float>(128); Copy(d, a, 127); {call} Out(y, d, n); return;")
    for name, call in UNSET.items()
}
BODIES["short"] = around("LayerNorm(d, p[24], q, a, b, b, 0.5f, LayerNormTiling{1, 16, 8, 8});")
BODIES["merged"] = around(
    "static constexpr SortConfig merge{SortType::MERGE_SORT}; Duplicate(d, 1, 128); Sort<float, false, merge>(d, a, n);"
)
BODIES["hasty"] = around("DataCopy(b, Gm<float>(x), 32); RmsNorm(d, a, b, 0.5f, {1, 4, 32, 32});")


@pytest.fixture(scope="module")
def snippets():
    return Snippets(BODIES)


@pytest.mark.parametrize("name", CALLS)
def test_a_call_on_rows(snippets, name):
    result = snippets.run(name, X, 192)
    assert result.faults == []
    for start, expected in zip((0, 128, 160), map(np.ravel, CALLS[name][1]), strict=False):
        np.testing.assert_allclose(result.y[start : start + len(expected)], expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("name", UNSET)
def test_an_unset_element_spoils_its_own_row_only(snippets, name):
    assert snippets.run(f"unset {name}", X, 96, n=96).faults == []
    assert snippets.run(f"unset {name}", X, 97, n=97).faults == ["uninitialised_read"]


def test_every_operand_is_checked(snippets):
    assert snippets.run("short", X, 192).faults == ["buffer_overrun"]
    assert snippets.run("hasty", X, 192).faults == ["missing_sync"]


def test_a_merge_sort_needs_eight_bytes_of_its_destination_for_each_value(snippets):
    assert (snippets.run("merged", X, 192, n=32).y[:32] == np.sort(X[:32])).all()
    assert snippets.run("merged", X, 192, n=32).faults == ["uninitialised_read"]  # what lay behind the result
    assert "buffer_overrun" not in snippets.run("merged", X, 192, n=64).faults
    assert "buffer_overrun" in snippets.run("merged", X, 192, n=96).faults


def test_a_call_takes_its_tiling_from_the_host(tmp_path):
    before = """BEGIN_TILING_DATA_DEF(Own) TILING_DATA_FIELD_DEF(uint8_t, first);
    TILING_DATA_FIELD_DEF_STRUCT(RmsNormTiling, norm); TILING_DATA_FIELD_DEF(uint32_t, total); END_TILING_DATA_DEF;
    REGISTER_TILING_DATA_CLASS(Probe, Own) struct LayerNormTiling { LayerNormTiling(int); };"""
    body = """optiling::Own own; ge::Shape shape({1, 2, total / 2}); uint32_t most = 0, least = 0;
    AscendC::GetRmsNormMaxMinTmpSize(shape, 4, most, least);
    AscendC::GetRmsNormTilingInfo(shape, shape, least, 4, own.norm);
    own.set_total(total); auto raw = context->GetRawTilingData(); own.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(own.GetDataSize()); context->SetBlockDim(1);"""
    kernel = """GET_TILING_DATA(data, tiling); TPipe pipe; TBuf<> buffer; pipe.InitBuffer(buffer, 1024);
    auto a = buffer.Get<float>(); Duplicate(a, 3.0f, 256); RmsNorm(a, a, a[128], 0, data.norm);
    for (int i = 0; i < data.total; ++i) ((__gm__ float*)y)[i] = a.GetValue(i);"""
    load_probe(tmp_path, before=before, body=body, kernel=kernel)
    run = tilescope.run({"op": "probe", "inputs": {"x": [16]}})
    assert not errors(run)
    assert run.outputs["y"].tolist() == [3] * 16
