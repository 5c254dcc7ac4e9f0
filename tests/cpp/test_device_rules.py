"""Each of the device's rules that a run can break, on its line, and the code next to it that breaks none."""

import numpy as np
import pytest
from native_kernels import Snippets

from tilescope.base.errors import TooLarge
from tilescope.cpp.rules import calls
from tilescope.cpp.rules.table import RULES
from tilescope.model.premises import Cause

pytestmark = pytest.mark.cpp

X = np.arange(1024, dtype=np.float32)
START = """auto g = Gm<float>(x), z = Gm<float>(y), spare = Gm<float>(w); TPipe& pipe = *GetTPipePtr();
auto a = In<float>(x, 256), b = In<float>(x, 256), d = Ub<float>(256); auto m = Ub<uint8_t>(4096);
auto h = d.ReinterpretCast<half>(); auto i = a.ReinterpretCast<int32_t>();
TQue<TPosition::VECIN, 1> in; pipe.InitBuffer(in, 2, 32);
"""
CLEAN = "DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(spare);"
USE_ALL = "for (int k = 0; k < 8; ++k) { auto p = many.AllocTensor<float>(); many.FreeTensor(p); }"
FLAGS = "auto f = Gm<int32_t>(w); auto own = m.ReinterpretCast<int32_t>();"
ZEROED = f"{FLAGS} Duplicate(own, 0, 64); Out(w, own, 64);"
TURN = "WaitPreBlock(f, own); NotifyNextBlock(f, own);"
# More lines than the data cache holds, and more copies than are kept whole.
MANY_LINES = "for (int k = 1; k < n; ++k) spare.SetValue(16 * k, 1);"
MANY_COPIES = "for (int k = 1; k < 32; ++k) DataCopy(d[8 * k], g, 8);"
HALVES = "Duplicate(h, 60000, 16); h.SetValue(2, -60000); h.SetValue(3, -60000);"
# The rule, the chip, and code whose line that ends in "// !" breaks it.
BROKEN = [
    ("call_missing", "A2", "Neg(d, a, 64); // !"),
    ("call_missing", "A2", "Adds(d, 1.0f, a, 64); // !"),
    ("call_missing", "310B", "Sin(d, a, 64); // !"),
    ("call_dtype", "A2", "Abs(i, i, 64); // !"),
    ("call_dtype", "A2", "Cast(m.ReinterpretCast<int8_t>(), a, RoundMode::CAST_RINT, 64); // !"),
    ("call_mode", "A2", "Cast(d, a, RoundMode::CAST_NONE, 64); // !"),
    ("call_mode", "A2", "Compare(m, i, i, CMPMODE::LT, 64); // !"),
    ("chip_dtype", "310P", "DataCopy(d.ReinterpretCast<bfloat16_t>(), Gm<bfloat16_t>(x), 16); // !"),
    ("partial_overlap", "A2", "Add(a[64], a, b, 128); // !"),
    ("partial_overlap", "A2", "Duplicate(h, 1, 128);\nCast(d, h, RoundMode::CAST_NONE, 128); // !"),
    ("shifted_overlap", "A2", "Add(a, a[8], b, 32); // !"),
    ("in_place", "A2", "Sign(a, a, 64); // !"),
    ("in_place_unpromised", "A2", "Sin(a, a, 64); // !"),
    ("scratch_small", "A2", "Sin(d, a, Ub<uint8_t>(32), 64); // !"),
    ("scratch_small", "A2", "auto big = In<float>(x, 1024);\nReduceMax(d, big, Ub<float>(8), 1024); // !"),
    ("scratch_below_minimum", "A2", "Sin(d, a, Ub<uint8_t>(512), 64); // !"),
    ("no_spare_ub", "A2", "Ub<uint8_t>(196352 - 7232);\nSin(d, a, 64); // !"),
    ("scratch_overlap", "A2", "Tanh(d, a, a.ReinterpretCast<uint8_t>(), 64); // !"),
    ("scratch_live", "A2", "Tanh(d, a, b.ReinterpretCast<uint8_t>(), 64); // !\nAdd(d, d, b, 64); Out(y, d, 64);"),
    ("scratch_live", "A2", "ReduceMax(d, a, b, 256); // !\nz.SetValue(0, b.GetValue(0));"),
    ("scratch_live", "A2", "Sin<float, true>(d, a, m, 64); // !\nOut(y, a, 64);"),
    ("same_pipe", "A2", "DataCopy(d, g, 64);\nDataCopy(d, g[64], 64); // !"),
    ("same_pipe", "A2", "DataCopy(z, a, 64);\nDataCopy(z[32], a, 16); // !"),
    ("same_pipe", "A2", f"DataCopy(d, g, 8); {MANY_COPIES}\nDataCopy(d, g[8], 8); // !"),
    ("same_pipe_tail", "A2", "DataCopy(z, a, 16);\nDataCopy(z[13], a, 8); // !"),
    ("event_id_range", "A2", "SetFlag<HardEvent::V_S>(8); // !\nWaitFlag<HardEvent::V_S>(8);"),
    ("event_ids_used_up", "A2", "for (int k = 0; k < 9; ++k) pipe.AllocEventID<HardEvent::V_S>(); // !"),
    (
        "queue_buffers",
        "A2",
        "auto p = in.AllocTensor<float>(); in.FreeTensor(p); TQue<TPosition::VECIN, 1> many;\n"
        f"pipe.InitBuffer(many, 8, 32); // !\n{USE_ALL}",
    ),
    (
        "event_id_of_queue",
        "A2",
        "in.EnQue(in.AllocTensor<float>());\nSetFlag<HardEvent::MTE2_V>(0); // !\nWaitFlag<HardEvent::MTE2_V>(0);",
    ),
    ("buffer_count", "A2", "TBuf<> each[60];\nfor (auto& one : each) pipe.InitBuffer(one, 32); // !"),
    ("two_pipes", "A2", "TPipe other; // !"),
    ("idle_pipe", "A2", "pipe.Reset();\nstruct Kernel { TPipe own; Kernel() {} } kernel; // !"),
    ("wrong_queue", "A2", "in.EnQue(a); // !"),
    (
        "pool_overrun",
        "A2",
        "TBufPool<TPosition::VECCALC> pool; TBuf<> part; pipe.InitBufPool(pool, 64);\npool.InitBuffer(part, 96); // !",
    ),
    ("get_past_buffer", "A2", "TBuf<> part; pipe.InitBuffer(part, 64);\npart.Get<float>(64); // !"),
    ("atomic_left_on", "A2", "SetAtomicAdd<float>(); // !"),
    ("counter_mode_left_on", "A2", "SetMaskCount(); // !"),
    ("loop_mode_left_on", "950", "SetLoopModePara({2, 1, 32, 32, 0, 0}, DataCopyMVType::OUT_TO_UB); // !"),
    ("cache_not_written_back", "A2", "spare.SetValue(0, 1); // !\nPipeBarrier<PIPE_ALL>(); DataCopy(d, spare, 8);"),
    ("cache_overwrites", "A2", "spare.SetValue(0, 1); // !\nDataCopy(spare[8], a, 8);"),
    ("cache_stale", "A2", "Out(w, a, 8); spare.GetValue(0); Out(w, a[8], 8);\nspare.GetValue(1); // !"),
    ("sync_flags", "A2", "SyncAll(Gm<int32_t>(w), i); // !"),
    ("sync_flags", "A2", f"{FLAGS}\nIBSet(f, own, 0, 0); // !"),
    ("sync_flags", "A2", f"{ZEROED}\nIBSet(f, own, 0, 4); // !"),
    ("sync_flags", "A2", f"{FLAGS}\nInitDetermineComputeWorkspace(f[56], own); // !"),
    ("scratch_small", "A2", f"{FLAGS}\nInitDetermineComputeWorkspace(f, Ub<int32_t>(8)); // !"),
    ("scratch_live", "A2", f"{ZEROED}\nIBSet(f, i, 0, 0); // !\nOut(y, a, 8);"),
    ("sync_turn", "A2", f"{ZEROED}\nNotifyNextBlock(f, own); // !"),
    ("sync_kernel_type", "A2", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);\nSyncAll(); // !"),
    ("sync_missing", "310P", "SyncAll(); // !"),
    ("argument", "A2", "uint32_t from[] = {1, 5}, to[] = {4, 5};\nBroadcast<float, 2, 0>(d, a, to, from); // !"),
    ("pad_length", "A2", "DataCopyPad(d, g, {1, 7, 0, 0, 0}, {}); // !"),
    ("mask_too_long", "A2", "Add(d, a, b, 128, 1, {}); // !"),
    ("compare_count", "310B", "Compare(m, a, b, CMPMODE::EQ, 72); // !\nz.SetValue(0, m.GetValue(8));"),
    ("deq_scale_unset", "A2", "Cast(h, i, RoundMode::CAST_NONE, 64); // !"),
    ("rough_reciprocal", "A2", "Reciprocal(d, a, 64); // !"),
    ("half_sum_overflow", "A2", f"{HALVES}\nWholeReduceSum(h[16], h, 4, 1, 1, 1, 8); // !"),
]
# The chip, the code, and the first elements of y.
SOUND = {
    "a call of the 950": ("950", "Neg(d, a, 64); Out(y, d, 2);", [0, -1]),
    "in place": ("A2", "Add(a, a, a, 256); Cast(h, d, RoundMode::CAST_NONE, 256); Out(y, a, 2);", [0, 2]),
    "a running total": ("A2", "Add(a, a[64], a, 64, 3, {1, 1, 1, 0, 8, 0}); Out(y, a, 1);", [384]),
    "a gather in place": (
        "A2",
        "auto at = d.ReinterpretCast<uint32_t>(); at.SetValue(0, 4); at.SetValue(1, 0); Gather(b, a, at, 0, 2);"
        "Out(y, b, 2);",
        [1, 0],
    ),
    "a barrier between loads": ("A2", "DataCopy(d, g, 8); PipeBarrier<PIPE_MTE2>(); DataCopy(d, g[8], 8);", []),
    "a barrier after many loads": ("A2", f"{MANY_COPIES} PipeBarrier<PIPE_MTE2>(); DataCopy(d[8], g[8], 8);", []),
    "many loads apart": ("A2", f"{MANY_COPIES} DataCopy(d, g[8], 8);", []),
    "a zeroed flag": ("A2", f"{ZEROED} IBSet(f, own, 0, 1); IBWait(f, own, 0, 1); DataCopy(own, f, 8);", []),
    "two turns": ("A2", f"{FLAGS} InitDetermineComputeWorkspace(f, own); {TURN} {TURN}", []),
    "a 310 saturates": (
        "310P",
        "Duplicate(a, 100.0f, 8); Exp(a, a, 8); Div(d, a, a, 8); Cast(h[16], a, RoundMode::CAST_NONE, 8);"
        "z.SetValue(0, d.GetValue(0)); z.SetValue(1, h.GetValue(16));",
        [1, 65504],
    ),
    "equal values twice": ("A2", "DataCopy(z, a, 16); DataCopy(z[8], a[8], 8);", [0, 1]),
    "a line written back": ("A2", f"spare.SetValue(0, 3); {CLEAN} Out(y, In<float>(w, 1), 1);", [3]),
    "ids that FetchEventID gives": (
        "A2",
        "in.EnQue(in.AllocTensor<float>()); auto id = pipe.FetchEventID(HardEvent::MTE2_V);"
        "SetFlag<HardEvent::MTE2_V>(id); WaitFlag<HardEvent::MTE2_V>(id);",
        [],
    ),
    "one pipe after another": ("A2", "pipe.Destroy(); { TPipe second; } TPipe third;", []),
    "ReduceSum's own wait": ("A2", "ReduceSum(d, a, a, 4); DataCopyPad(z, d, DataCopyExtParams(1, 4, 0, 0, 0));", [6]),
    "a field by reference": (
        "A2",
        "DataCopyExtParams part(1, 64, 0, 0, 0); uint32_t& bytes = part.blockLen; bytes = 4; part.blockLen += 4;"
        "DataCopyPad(z, a[8], part); g.SetShapeInfo(ShapeInfo());",
        [8, 9],
    ),
    "masked blocks": ("950", "BlockReduceSum(d, a, 1, 8, 1, 1, 8); Out(y, d, 8);", [28, 0, 0, 0, 0, 0, 0, 0]),
    "buffers at addresses": (
        "A2",
        "TQue<TPosition::VECIN, 1> at; pipe.InitBuffer(at, Std::make_tuple(16384, 64), Std::make_tuple(32768, 96));"
        "at.AllocTensor<float>(); z.SetValue(0, at.AllocTensor<float>().GetSize());",
        [24],
    ),
    "saturation": (
        "A2",
        "SetSaturationFlag<SaturationMode::FLOAT>(true); Duplicate(a, 1e5f, 8); Cast(h, a, RoundMode::CAST_RINT, 8);"
        "z.SetValue(0, h.GetValue(0));",
        [65504],
    ),
}
OTHERS = {
    "global": "static int blocks = 0; z.SetValue(0, ++blocks);",
    "long ago": f"spare.SetValue(0, 1); {MANY_LINES} PipeBarrier<PIPE_ALL>(); DataCopy(d, spare, 8);",
    "other flags": f"{ZEROED} IBSet(f, own, 0, 0); IBWait(f[8], own, 0, 0);",
    "two tensors": "for (int k = 0; k < 2 * n; ++k) { DataCopy(d, (k < n ? g : spare)[8 * (k % n)], 8);"
    "PipeBarrier<PIPE_ALL>(); } for (int k = 0; k < 1000; ++k) Abs(d, d, 8);",
    "unknown size": "GroupNormTiling tiling; tiling.n = tiling.g = tiling.d = 1; tiling.hw = 8;"
    "GroupNorm(d, d[8], d[16], a, b, b, m, 1.0f, tiling);",
    "many buffers": "TQue<TPosition::VECIN, 1> many; pipe.InitBuffer(many, 7, 32);",
}


@pytest.fixture(scope="module")
def snippets():
    bodies = {number: body for number, (_, _, body) in enumerate(BROKEN)}
    bodies |= {name: body for name, (_, body, _) in SOUND.items()} | OTHERS
    return Snippets({key: START + body for key, body in bodies.items()})


@pytest.mark.parametrize("number", range(len(BROKEN)), ids=[row[0] for row in BROKEN])
def test_a_broken_rule_is_told_on_its_line_with_its_page_and_cure(snippets, number):
    name, family, _ = BROKEN[number]
    rule = RULES[name]
    result = snippets.run(number, X, 64, workspace=256, family=family, block_dim=2 if "sync" in name else 1)
    (fault,) = result.recording.faults
    assert (fault.name, fault.severity, fault.advice) == (rule.finding, rule.severity, rule.cure)
    assert rule.rule in fault.message and fault.message.endswith(".md")
    assert snippets.line(result, rule.finding).endswith("// !")


@pytest.mark.parametrize("name", SOUND)
def test_code_that_keeps_the_rules_is_not_accused(snippets, name):
    family, _, start = SOUND[name]
    result = snippets.run(name, X, 64, workspace=256, family=family)
    assert (list(result.recording.faults), result.y[: len(start)].tolist()) == ([], start)


def test_too_many_queue_buffers_are_a_warning_until_their_ids_run_out(snippets):
    assert snippets.run("many buffers", X, 64).fault("device_rule").severity == "warning"


@pytest.mark.parametrize(("lines", "severity"), [(512, "error"), (2000, "warning")])
def test_a_line_that_may_have_left_the_data_cache_is_a_warning(snippets, lines, severity):
    assert snippets.run("long ago", X, 64, n=lines, workspace=64 * lines).fault("device_rule").severity == severity


def test_a_wait_for_a_flag_in_another_place_is_a_hang(snippets):
    assert snippets.run("other flags", X, 64, workspace=256).faults == ["hang"]


def test_a_line_that_goes_through_a_second_tensor_past_the_limit_is_no_hang(snippets):
    n = 12000  # so that over half of the events, and over 10,000, repeat an offset in the other tensor
    with pytest.raises(TooLarge):
        snippets.run("two tensors", np.ones(8 * n, np.float32), 64, n=n, workspace=32 * n, max_events=2 * n + 900)


def test_a_rule_that_cannot_be_checked_is_said_to_be_so(snippets):
    reason = snippets.run("unknown size", X, 64).recording.unchecked["device_rule"]
    assert reason.cause is Cause.LACKING and "GroupNorm" in reason


def test_a_global_that_several_cores_may_share_is_unchecked(snippets):
    for _ in range(2):
        result = snippets.run("global", X, 64, block_dim=2)
        assert result.y[0] == 2 and result.recording.unchecked["missing_sync"].cause is Cause.LACKING
    assert "missing_sync" not in snippets.run("many buffers", X, 64, block_dim=2).recording.unchecked


@pytest.mark.parametrize(
    ("script", "lacks"),
    [
        ("add_ops_compile_options(ALL OPTIONS --cce-auto-sync=off)", True),
        ("add_kernel_sources(\n COMPUTE_UNITS ascend910b\n AUTO_SYNC false\n)", True),
        ("add_kernel_sources(COMPUTE_UNITS ascend950 AUTO_SYNC false)", False),
        ("# add_ops_compile_options(ALL OPTIONS --cce-auto-sync=off)", False),
    ],
)
def test_a_build_without_automatic_waits_is_unchecked(snippets, tmp_path, monkeypatch, script, lacks):
    (tmp_path / "CMakeLists.txt").write_text(script)
    monkeypatch.setattr(snippets, "kernel", snippets.kernel._replace(folder=str(tmp_path)))
    assert ("missing_sync" in snippets.run("in place", X, 64).recording.unchecked) == lacks


def test_a_refusal_lists_what_the_chip_does_take():
    breach = calls.breach_of(calls.CallUse("Add", "", "bfloat16", "bfloat16", "", True), "A3")
    assert breach.seen == "On the A3, Add does not take bfloat16, only int16, float16, int32 and float32."
