"""What the runtime reports of a kernel, and what it rightly keeps quiet about."""

from contextlib import suppress

import numpy as np
import pytest
from native_kernels import Snippets

from tilescope.base.errors import Lacking, TooLarge
from tilescope.schedule.events import Flag, Kind

pytestmark = pytest.mark.cpp

X = np.arange(256, dtype=np.float32)
START = """auto g = Gm<float>(x), z = Gm<float>(y), spare = Gm<float>(w); auto a = In<float>(x, 64), d = Ub<float>(64);
auto m = Ub<uint8_t>(32); TQue<TPosition::VECIN, 1> in; TQue<TPosition::VECOUT, 1> out;
GetTPipePtr()->InitBuffer(in, 1, 256);
GetTPipePtr()->InitBuffer(out, 1, 256);
"""
THROUGH_QUEUES = """for (int tile = 0; tile < 2; ++tile) {
auto p = in.AllocTensor<float>(), q = out.AllocTensor<float>();
DataCopy(p, g[32 * tile], 32); in.EnQue(p); p = in.DeQue<float>();
Abs(q, p, 32); in.FreeTensor(p); out.EnQue(q); q = out.DeQue<float>();
DataCopy(z[32 * tile], q, 32); out.FreeTensor(q); }"""
# Each has one fault, on the line that ends in "// !".
FAULTY = {
    "uninitialised_read": [
        "Abs(d, a, 60);\nDataCopy(z, d, 0); PipeBarrier<PIPE_ALL>();\nDataCopy(z, d, 64); // !",
        "Abs(d, a, 60); ReduceSum(a, d, a, 64);\nz.SetValue(0, a.GetValue(0)); // !",
        "Compare(m, a, d, CMPMODE::LT, 64); Select(d, m, a, a, SELMODE::VSEL_CMPMASK_SPR, 64);\nz(0) = d(5); // !",
        "DataCopy(spare, d, 8); PipeBarrier<PIPE_ALL>(); DataCopy(a, spare, 8); PipeBarrier<PIPE_ALL>();\n"
        "DataCopy(z, a, 8); // !",
        "SetAtomicAdd<float>();\nDataCopy(z, a, 8); // !",
        "DataCopyPad(d, g, {1, 4, 0, 0, 0}, {false, 0, 7, 0}); PipeBarrier<PIPE_ALL>();\nDataCopy(z, d, 8); // !",
        "z.SetValue(0, spare.GetValue(3)); // !",
        "Gather(a, a, d.ReinterpretCast<uint32_t>(), 0, 8); PipeBarrier<PIPE_ALL>();\nDataCopy(z, a, 8); // !",
        "Scatter(a, a, d.ReinterpretCast<uint32_t>(), 0, 8); // !",
    ],
    "buffer_overrun": [
        "auto big = Ub<float>(128);\nAbs(big, a, 65); // !",
        "Add(d, a, a, 64, 1, {1, 2, 1, 8, 8, 8}); // !",
        "a.GetValue(64); // !",
        "a.SetValue(-1, 0); // !",
        "a(64) = 0; // !",
        "TBuf<> unused;\nDuplicate(unused.Get<float>(), 0, 8); // !",
        "Duplicate(d.ReinterpretCast<uint32_t>(), 1 << 30, 8);\n"
        "Gather(a, a, d.ReinterpretCast<uint32_t>(), 0, 8); // !",
    ],
    "misaligned_ub": ["Abs(d, a[1], 8); // !", "Duplicate(d[4], 0, 8); // !"],
    "queue_misuse": [
        "in.AllocTensor<float>();\nin.AllocTensor<float>(); // !",
        "in.DeQue<float>(); // !",
        "in.EnQue(a);\nin.EnQue(a); // !",
        "TQue<TPosition::VECIN, 1> bare;\nbare.AllocTensor<float>(); // !",
        "SetFlag<HardEvent::V_S>(0);\nWaitFlag<HardEvent::V_S>(1); // !",
    ],
    "missing_sync": [
        "DataCopy(d, g, 8);\nAbs(a, d, 8); // !",
        "Abs(d, a, 8);\nDataCopy(z, d, 8); // !",
        "Abs(d, a, 8);\nDataCopy(a, g, 8); // !",
        "DataCopy(z, a, 8);\nDuplicate(a, 0, 8); // !",
        "auto p = in.AllocTensor<float>(); DataCopy(p, g, 8); in.EnQue(p); p = in.DeQue<float>();\n"
        "DataCopy(z, p, 8); // !",
        "SetFlag<HardEvent::MTE2_V>(0); DataCopy(d, g, 8); WaitFlag<HardEvent::MTE2_V>(0);\nAbs(a, d, 8); // !",
        "DataCopy(d, g, 8); PipeBarrier<PIPE_MTE2>();\nAbs(a, d, 8); // !",
    ],
    "truncated_copy": ["DataCopy(z, a, 63); // !", "DataCopy(z[60], a, 4); // !"],
    "integer_overflow": [
        "Abs(d, a, 64, 256, {}); // !",
        "Abs(d, a, 8, 2, {1, 1, 257, 1}); // !",
        "Abs(d, a, (1LL << 32) + 8); // !",
        "DataCopyParams params; params.blockLen = 65536 + 4;\nDataCopyPad(z, a, params); // !",
        "int32_t rows = 70000;\nvolatile int64_t size = rows * rows; // !",
        "TBuf<> huge;\nGetTPipePtr()->InitBuffer(huge, 1LL << 32); // !",
    ],
    "crash": [
        "volatile int64_t each = 8 / n; // !",
        "*reinterpret_cast<float*>(n) = 1; // !",
        "reinterpret_cast<float*>(y)[1 << 28] = 1; // !",
        "GlobalTensor<float> bare;\nDataCopy(d, bare, 8); // !",
        "assert(n > 0); // !",
        "struct Deep { static int Go(int depth) { return Go(depth + 1) + 1; } }; // !\nDeep::Go(0);",
    ],
    "hang": [
        "while (n == 0) {} // !",
        "while (n == 0) { a.SetValue(0, 1); } // !",
        "for (uint8_t i = 0; i < 300; ++i) { DataCopy(d, g[i], 8); PipeBarrier<PIPE_MTE2>(); } // !",
        "for (int64_t i = 0; i != -1; ++i) { DataCopy(d, g[i], 8); PipeBarrier<PIPE_MTE2>(); } // !",
    ],
}
SOUND = {
    "queues": THROUGH_QUEUES,
    "unset lanes that are never stored": "Abs(d, a, 60); Exp(d, d, 64); Out(y, d, 60);",
    "the side that Select leaves": "Compares(m, a, -1, CMPMODE::GT, 64);"
    "Select(d, m, a, d, SELMODE::VSEL_TENSOR_TENSOR_MODE, 64); Out(y, d, 64);",
    "unset bits that a mask clears": "auto zero = a.ReinterpretCast<uint16_t>(), bits = d.ReinterpretCast<uint16_t>();"
    "Duplicate(zero, 0, 16); And(bits, bits, zero, 16); Out(y, d, 8);",
    "a word of partly unset bits": "Abs(d, a, 3); Compare(m, d, a, CMPMODE::EQ, 64); z.SetValue(0, m.GetValue(0) & 7);",
    "a store that a later one mends": "Out(y, d, 64); Out(y, a, 64);",
    "an integer less itself": "auto i = d.ReinterpretCast<int32_t>(); Sub(i, i, i, 8); Out(y, d, 8);",
    "a TBuf taken twice": "TBuf<> b; GetTPipePtr()->InitBuffer(b, 32); b.AllocTensor<half>(); b.AllocTensor<half>();",
    "a write through a pointer": "((float*)d.GetPhyAddr())[0] = 1; d(1) = 2; Out(y, d, 2);",
    "the scalar pipe's waits": "DataCopy(d, g, 8); Adds(d, d, d.GetValue(0), 8); z.SetValue(0, d.GetValue(1));",
    "flags": "DataCopy(d, g, 8); SetFlag<HardEvent::MTE2_MTE3>(1);"
    "WaitFlag<HardEvent::MTE2_MTE3>(1); DataCopy(z, d, 8);",
    "a bound queue": """TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> both; GetTPipePtr()->InitBuffer(both, 1, 32);
        for (int i = 0; i < 2; ++i) { auto p = both.AllocTensor<float>(); DataCopy(p, g, 8); both.EnQue(p);
        p = both.DeQue<float>(); DataCopy(z[8 * i], p, 8); both.FreeTensor(p); }""",
    "a dropped end that is stored later": "DataCopy(z, a, 63); DataCopy(z[56], a, 8);",
    "a dropped end past the tensor": "DataCopy(z[56], a, 15);",
    "a gap that no burst uses": "DataCopy(z, a, {1, 1, -5, 1 << 20});",
    "a pool": """TBufPool<TPosition::VECCALC> pool; TBuf<> part; GetTPipePtr()->InitBufPool(pool, 64);
        pool.InitBuffer(part, 64); Abs(part.Get<float>(), a, 16); Out(y, part.Get<float>(), 16);""",
}
OTHERS = {
    "flag left set": "SetFlag<HardEvent::MTE3_V>(0); // !",
    "freed twice": "auto p = in.AllocTensor<float>(); in.FreeTensor(p);\nin.FreeTensor(p); // !",
    "short load": "DataCopy(a, g, 63); // !\nOut(y, a, 63);",
    "short move": "Abs(d, a, 64);\nDataCopy(d, a, 63); // !\nOut(y, d, 63);",
    "rows": "DataCopyPad(d[8], g[3], {2, 12, 4, 1, 0}, {true, 1, 2, 0});SetAtomicAdd<float>(); DataCopy(spare, a, 16);",
    "pointers": "for (int i = 0; i < n; ++i) { ((float*)y)[i] = ((float*)x)[i + 1]; }",
    "barrier": """spare.SetValue(GetBlockIdx(), GetBlockIdx());
        if (GetBlockIdx() < n) { SyncAll(); } // !
        z.SetValue(GetBlockIdx(), spare.GetValue(GetBlockNum() - 1 - GetBlockIdx()));""",
    "print": """printf("block %d: %5.2f %s %u%%\\n", GetBlockIdx(), half(1.5), "\\"text\\"", uint8_t(200));
        AscendC::printf("alone\\n"); DumpTensor(a[62], 7, 3); DumpTensor(g, 8, 2);""",
    "tiles": "for (int64_t at = GetBlockIdx() * n; at < (GetBlockIdx() + 1) * n; at += n / 2)"
    "{ DataCopy(z[at], a, 8); }",
    "busy": "for (int64_t at = 0; at < n; ++at) { DataCopyPad(z[at], a, DataCopyExtParams{1, 4, 0, 0, 0}); }",
    "reads a value": "z.SetValue(0, a.GetValue(0));",
    "polls": "while (Gm<int32_t>(w).GetValue(0) != 1) {}",
    "odd type": "struct Pair { float a, b; }; auto p = a.ReinterpretCast<Pair>(); Add(p, p, p, 1);",
}
# Calls with wild operands. k() is a size, mostly small, and t() a tensor that starts anywhere.
WILD_CALLS = """Add(t(), t(), t(), k())
Axpy(t(), t(), 2, k(), k(), {k(), k(), k(), k()})
SetMaskCount()
SetVectorMask<float>(k(), k())
Abs<float, false>(t(), t(), 0, k(), {k(), k(), k(), k()})
Copy(t(), t(), k(), k(), {k(), k(), k(), k()})
Cast(t().ReinterpretCast<int8_t>(), t(), RoundMode(k() & 3), k())
ShiftRight(u(), u(), k(), k())
Duplicate(t(), 1, k(), k(), k(), k())
ArithProgression(u(), k(), k(), k())
Compare(u(), t(), t(), CMPMODE::LT, k(), k(), {k(), k(), k(), k(), k(), k()})
Compare(t(), t(), CMPMODE::LT, k(), {})
Select(t(), u(), t(), t(), SELMODE(k() & 2), k())
Select<float, SELMODE::VSEL_CMPMASK_SPR>(t(), t(), t(), k(), {})
Where(t(), t(), 1, u(), k())
GatherMask(t(), t(), u(), k() & 1, k(), {k(), k(), k(), k()}, kept)
ReduceMax(t(), t(), t(), k(), k(), k(), true)
BlockReduceSum(t(), t(), k(), k(), k(), k(), k())
Sum(t(), t(), {k(), k(), k()})
CumSum(t(), t(), t(), {k(), k()})
SoftMax(t(), t(), SoftMaxTiling(), {k() | 1, k() | 1, k(), k()})
Gather(t(), t(), u(), k(), k())
Scatter(t(), t(), u(), k(), k())
Brcb(t(), t(), k(), {k(), k()})
uint32_t to[] = {k(), k()}, of[] = {to[0], 1}; Broadcast<float, 2, 1>(t(), t(), to, of)
Transpose(t(), t(), m, {k(), k(), k(), k(), TransposeType::TRANSPOSE_NHWC2NCHW})
Interleave(t(), t(), t(), t(), k())
Sort<float, true>(t(), t(), u(), t(), k())
Extract(t(), u(), t(), k())
DataCopy(t(), t(), {k(), k(), k(), k()})
DataCopy(t(), g[k()], k())
DataCopyPad(t(), g[k()], {k(), k(), k(), k(), 0}, {true, k(), k(), 1})
SetAtomicAdd<half>()
DataCopyPad(z[k()], t(), {k(), k(), k(), k(), 0})
InitGlobalMemory(z[k()], k(), 1)
z.SetValue(k(), t().GetValue(k()))
DumpTensor(t(), 0, k())
in.FreeTensor(in.DeQue<float>())"""
WILD_CASES = "".join(
    f"case {number}: {{ {call}; }} if (k() % 4 == 0) break;" for number, call in enumerate(WILD_CALLS.splitlines())
)
OTHERS["wild"] = f"""uint64_t state = n, kept;
auto k = [&]() -> int64_t {{
    state = state * 6364136223846793005U + 1442695040888963407U;
    const int bits[] = {{1, 2, 3, 3, 4, 4, 5, 6, 7, 8, 8, 3, 4, 12, 16, 32}};
    return int32_t((state >> 20) & ((1UL << bits[state >> 60]) - 1)); }};
auto t = [&] {{ return a[k()]; }};
auto u = [&] {{ return t().ReinterpretCast<uint32_t>(); }};
switch (n % {len(WILD_CALLS.splitlines())}) {{
{WILD_CASES}
}}"""
CASES = [(name, number) for name, bodies in FAULTY.items() for number in range(len(bodies))]
BODIES = {
    key: START + body for key, body in ({case: FAULTY[case[0]][case[1]] for case in CASES} | SOUND | OTHERS).items()
}
BODIES["one element"] = "Gm<float>(y).SetValue(GetBlockIdx(), GetBlockIdx());"


@pytest.fixture(scope="module")
def snippets():
    return Snippets(BODIES)


@pytest.mark.parametrize(("name", "number"), CASES)
def test_a_fault_is_found_on_its_line(snippets, name, number):
    result = snippets.run((name, number), X, 64, workspace=64, cpu_seconds=0.2, max_events=30_000)
    assert result.faults == [name]
    assert snippets.line(result, name).endswith("// !")
    assert result.recording.finished == (name not in ("crash", "hang"))
    assert 0 < len(result.recording.rows) < 1000


@pytest.mark.parametrize("name", SOUND)
def test_sound_code_has_no_fault(snippets, name):
    result = snippets.run(name, X, 64, workspace=64)
    assert result.faults == []
    assert result.recording.finished


@pytest.mark.parametrize("name", ["flag left set", "freed twice"])
def test_an_unpaired_call_is_a_warning(snippets, name):
    result = snippets.run(name, X, 64)
    assert result.fault("queue_misuse").severity == "warning"
    assert snippets.line(result, "queue_misuse").endswith("// !")


def test_unset_output_is_located_and_traced_to_its_first_reader(snippets):
    fault = snippets.run(("uninitialised_read", 0), X, 64).fault("uninitialised_read")
    assert (fault.tensor, fault.start, fault.stop, fault.amount, fault.unit) == (1, 240, 256, 16, "bytes")
    assert "ReduceSum at snippets.cpp:" in snippets.run(("uninitialised_read", 1), X, 64).recording.faults[0].message


@pytest.mark.parametrize("name", ["short load", "short move"])
def test_a_short_copy_is_blamed_even_where_old_values_hide_it(snippets, name):
    result = snippets.run(name, X, 64)
    assert result.faults == ["truncated_copy", "uninitialised_read"]
    assert snippets.line(result, "truncated_copy").endswith("// !")


def test_rows_and_buffers_are_as_asked_for(snippets):
    recording = snippets.run("rows", X, 64, workspace=64).recording
    assert [buffer[:4] for buffer in recording.buffers[-2:]] == [("in", 256, 1, 544), ("out", 256, 1, 800)]
    columns = ["kind", "tensor", "offset", "bursts", "length", "stride", "buffer", "at", "pitch", "pad", "flags"]
    assert recording.rows[columns][1:].tolist() == [
        (Kind.LOAD, 0, 12, 2, 12, 16, 1, 32, 64, 8, 0),
        (Kind.STORE, 2, 0, 1, 64, 0, 0, 0, 64, 0, Flag.ATOMIC | Flag.WHOLE_BLOCKS),
    ]
    assert [recording.sites[site].operation for site in recording.rows["site"][1:]] == ["DataCopyPad", "DataCopy"]


def test_raw_pointers_are_traced_even_just_past_the_end(snippets):
    result = snippets.run("pointers", X, 64, n=65)
    assert result.y.tolist() == X[1:65].tolist()
    traced = result.recording.rows[["kind", "tensor", "offset", "length"]][1:].tolist()
    assert traced == [(Kind.SCALAR_LOAD, 0, 4, 260), (Kind.SCALAR_STORE, 1, 0, 260)]


def test_blocks_wait_for_each_other(snippets):
    result = snippets.run("barrier", X, 8, n=8, workspace=32, block_dim=8)
    assert (result.faults, result.y.tolist()) == ([], [7, 6, 5, 4, 3, 2, 1, 0])
    assert np.count_nonzero(result.recording.rows["kind"] == Kind.BARRIER) == 8


@pytest.mark.parametrize(("arriving", "blocks", "cause"), [(3, 4, "only 3 of them"), (9, 9, "only 8 cores")])
def test_a_barrier_that_cannot_be_passed_is_a_hang(snippets, arriving, blocks, cause):
    result = snippets.run("barrier", X, 9, n=arriving, workspace=64, block_dim=blocks)
    assert cause in result.fault("hang").message
    assert snippets.line(result, "hang").endswith("// !")


def test_all_the_blocks_of_a_launch_take_turns(snippets):
    assert snippets.run("one element", X, 65535, block_dim=65535).y.tolist() == list(range(65535))


def test_printing_is_kept_by_block(snippets):
    printed = snippets.run("print", X, 8, block_dim=2).recording.printed
    assert printed[1].split("\n") == [
        'block 1:  1.50 "text" 200%',
        "alone",
        "DumpTensor 7 (UB): [62, 63, unset]",
        "DumpTensor 8 (GM): [0, 1]",
        "",
    ]
    assert printed[0].startswith("block 0")


def test_a_run_without_values_reaches_past_32_bits_on_chosen_blocks(snippets):
    result = snippets.run("tiles", 64, 2**36, n=2**33, block_dim=8, values=False, blocks=[0, 7])
    stores = result.recording.rows[result.recording.rows["kind"] == Kind.STORE]
    assert stores[["core", "offset"]].tolist() == [(0, 0), (0, 2**34), (7, 14 * 2**34), (7, 15 * 2**34)]
    assert result.recording.sampled and not result.needs_values
    assert "uninitialised_read" in result.recording.unchecked


@pytest.mark.parametrize("name", ["reads a value", "pointers"])
def test_a_run_without_values_says_when_it_needs_one(snippets, name):
    assert snippets.run(name, 64, 64, n=1, values=False).needs_values


def test_passing_the_event_limit_with_useful_work_is_a_refusal(snippets):
    with pytest.raises(TooLarge, match="more than 30,000 events"):
        snippets.run("busy", X, 40_000, n=40_000, max_events=30_000)


@pytest.mark.parametrize(("name", "gap"), [("polls", "polling GM"), ("odd type", "this element type")])
def test_a_gap_of_ours_is_no_finding(snippets, name, gap):
    with pytest.raises(Lacking, match=rf"Tilescope lacks .*{gap}, which snippets.cpp:\d+"):
        snippets.run(name, X, 8, workspace=64, block_dim=2, max_events=30_000)


def test_no_operand_however_wild_brings_the_runtime_down(snippets):
    ended = 0
    for seed in range(120):
        with suppress(TooLarge):
            assert "crash" not in snippets.run("wild", X, 64, n=seed, cpu_seconds=0.05).faults, seed
            ended += 1
    assert ended >= 90
