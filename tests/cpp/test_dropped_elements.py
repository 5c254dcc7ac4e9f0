"""An element that a C++ kernel drops anywhere from a long sum or maximum is a wrong output. Places are seeded."""

import random

import pytest

import tilescope
from tests.cpp_operators import errors, probe

pytestmark = pytest.mark.cpp
SIZE = 3 * 4001
FORMS = ["maximum", "squares", "exp", "masked", "scalar loop", "scalar copy", "overwritten", "one tile's result"]
FORMS += ["padded on the left", "transposed", "times 0"]
TRANSPOSED = FORMS.index("transposed")
PROTOTYPE = """
Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
Attr("form").AttrType(OPTIONAL).Int(0); Attr("dropped").AttrType(OPTIONAL).Int(-1);
"""
BODY = """*context->GetTilingData<Data>() = {total, *context->GetAttrs()->GetInt(0), *context->GetAttrs()->GetInt(1)};
context->SetBlockDim(1);"""
COMPANION = """import numpy as np
def definition(case, x):
    x, form = x.astype(float), case.attrs["form"]
    sums = {1: np.sqrt((x * x).mean()), 2: np.exp(x.clip(None, 10)).mean()}
    return np.reshape(sums.get(form, x.max()), 1)
tolerance = {"float16": 2e-3}
"""
# Tiles of 4,001 elements, cast to float and folded 64 lanes at a time. Element k of a tile is left out, if it has one.
KERNEL = """GET_TILING_DATA_WITH_STRUCT(Data, data, tiling);
TPipe pipe; TBuf<> buffers[4];
for (auto& buffer : buffers) pipe.InitBuffer(buffer, 4096 * 4);
auto narrow = buffers[0].Get<half>(); auto wide = buffers[1].Get<float>();
auto other = buffers[2].Get<float>(); auto total = buffers[3].Get<float>();
GlobalTensor<half> in, out; in.SetGlobalBuffer((__gm__ half*)x); out.SetGlobalBuffer((__gm__ half*)y);
const int form = data.form, n = 4001; const bool sums = form == 1 || form == 2; const float none = sums ? 0 : -1e30F;
auto wait = [] { PipeBarrier<PIPE_ALL>(); };
Duplicate(total, none, 64); wait();
for (int64_t start = 0; start < data.total; start += n) {
    const int64_t k = data.dropped >= start && data.dropped < start + n ? data.dropped - start : -1;
    const uint8_t left = form == 8 ? 16 : 0;
    DataCopyPad(narrow, in[start], DataCopyExtParams(1, n * 2, 0, 0, 0), {left > 0, left, 0, 0}); wait();
    if (form == 9) { Transpose(narrow, narrow); wait(); }
    Cast(wide, narrow[left], RoundMode::CAST_NONE, n); wait();
    if (form == 1) { Mul(wide, wide, wide, n); wait(); }
    if (form == 2) { Mins(wide, wide, 10.0F, n); wait(); Exp(wide, wide, n); wait(); }
    if (form == 4) {
        float most = total.GetValue(0);
        for (int i = 0; i < n; ++i) if (i != k && wide.GetValue(i) > most) most = wide.GetValue(i);
        total.SetValue(0, most); wait();
        continue;
    }
    if (form == 5) { for (int i = 0; i < n; ++i) other.SetValue(i, wide.GetValue(i)); wait(); }
    if (form == 6 && k >= 0) { wide.SetValue(k, none); wait(); }
    if (form == 10) {
        Duplicate(other, 1.0F, n); if (k >= 0) other.SetValue(k, 0); Mul(wide, wide, other, n); wait();
    }
    for (int at = 0; at < n; at += 64) {
        const int count = n - at < 64 ? n - at : 64; const bool has_k = k >= at && k < at + 64;
        uint64_t mask[2] = {count == 64 ? ~0ULL : (1ULL << count) - 1, 0};
        auto source = (form == 5 ? other : wide)[at];
        if (form == 7 || form == 0) {
            const int taken = form == 0 && has_k && k > at ? k - at : count;
            ReduceMax(other, source, other[64], taken); wait();
            if (form == 0 || !has_k) { Max(total, total, other, 1); wait(); }
            continue;
        }
        if (has_k && form != 6 && form != 10) mask[0] &= ~(1ULL << (k - at));
        if (sums) Add(total, total, source, mask, 1, {1, 1, 1, 8, 8, 8});
        else Max(total, total, source, mask, 1, {1, 1, 1, 8, 8, 8});
        wait();
    }
}
if (sums) { ReduceSum(wide, total, other, 64); wait(); Muls(wide, wide, 1.0F / data.total, 1); wait(); }
else { ReduceMax(wide, total, other, 64); wait(); }
if (form == 1) { Sqrt(wide, wide, 1); wait(); }
Cast(narrow, wide, RoundMode::CAST_RINT, 1); wait();
DataCopyPad(out, narrow, DataCopyExtParams(1, 2, 0, 0, 0));"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drops") / "probe"
    folder.with_suffix(".tilescope.py").write_text(COMPANION)
    return probe(
        folder, "struct Data { int64_t total, form, dropped; };", prototype=PROTOTYPE, body=BODY, kernel=KERNEL
    )


@pytest.mark.parametrize("form", FORMS[:TRANSPOSED] + FORMS[TRANSPOSED + 1 :])
def test_a_drop_at_a_random_place(folder, form):
    tilescope.load_operators(folder)

    def run(dropped):
        attrs = {"form": FORMS.index(form), "dropped": dropped}
        return tilescope.run({"op": "probe", "inputs": {"x": [SIZE]}, "outputs": {"y": [1]}, "attrs": attrs})

    draw = random.Random(form)
    dropped = draw.randrange(3) * 4001 + draw.randrange(62) * 64 + draw.randrange(1, 64)
    assert list(errors(run(dropped))) == ["wrong_output"]
    right = run(-1).report
    assert (right.status, list(right.unchecked)) == (0, ["wrong_output"] * (form == "scalar loop"))


def test_a_drop_that_cannot_be_placed_is_no_pass(folder):
    tilescope.load_operators(folder)
    case = {"op": "probe", "inputs": {"x": [SIZE]}, "outputs": {"y": [1]}}
    assert tilescope.run(case | {"attrs": {"form": TRANSPOSED, "dropped": 4001 + 5}}).report.verdict != "no faults"
