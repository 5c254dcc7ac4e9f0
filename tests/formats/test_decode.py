"""Tiling data as text, both ways."""

import dataclasses
import io
import json
import random
import struct

import numpy as np
import pytest
import recorded

import tilescope
from tilescope.authoring import Field, Tiling
from tilescope.base.errors import BadInput
from tilescope.cli import main
from tilescope.formats import structs
from tilescope.model import registry

WORDS = recorded.records("tiling-words")
IMAGE = {"op": "upsample_nearest", "inputs": {"x": [1, 1200, 1600, 3]}, "attrs": {"output_size": [2400, 3200]}}
FLAT = {"op": "minimum", "dtype": "float16", "inputs": {"x1": [8, 8], "x2": [8, 8]}}
BROADCAST = {"op": "minimum", "inputs": {"x1": [1000, 750], "x2": [1000, 1]}}


def stored(plan):
    """The plan's tiling without what the struct does not hold."""
    return {name: value for name, value in plan.to_dict()["tiling"].items() if name != "schMode"}


def raw(plan):
    return np.array([int(word) for word in structs.encode(plan).split()], "<i8").tobytes()


def log(data):
    numbers = "".join(f"{word} " for word in np.frombuffer(data, "<u4"))
    text = f"Aligned TilingData Size: {len(data)}, data(uint32_t): {numbers}"
    prefix = "[INFO] OP(77,python):2025-01-02-10:11:12 [rts_arg.cpp:40][NNOP][77] OpName:[aclnn_1] PrintTilingData"
    return "".join(f"{prefix}[{at // 700}]: {text[at : at + 700]}\n" for at in range(0, len(text), 700))


def dump(plan):
    return f"block_dim: {plan.block_dim}, tiling key: {plan.tiling_key}, tiling data: {raw(plan).hex(' ')} \n"


def test_recorded_strings_match_both_ways():
    for record in WORDS:
        plan = tilescope.plan(record["case"])
        assert structs.encode(plan) == record["words"], record["id"]
        for text in (record["words"], log(raw(plan) + b"\x07" * 24), dump(plan), raw(plan).hex(" ")):
            assert structs.decode(plan.case.op, text).to_dict()["tiling"] == stored(plan), record["id"]


@pytest.mark.parametrize("name", recorded.files("plans"))
def test_every_recorded_plan_survives_the_round_trip(name):
    for record in recorded.records(name):
        if "plan" in record:
            plan = tilescope.plan(record["case"])
            assert structs.decode(plan.case.op, structs.encode(plan)).as_edit(plan) == {}, record["id"]


def test_layouts_have_the_measured_sizes():
    sizes = {
        op: {structs.layout(tilescope.operators()[op].fields_of(key)).itemsize for key in (0, 8)}
        for op in ("prelu", "upsample_nearest", "abs", "fill", "round", "minimum")
    }
    assert list(sizes.values()) == [{112}, {1688}, {16}, {80}, {96}, {16, 632}]


def test_nan_has_the_sign_that_x86_gives_it():
    plan = tilescope.plan(IMAGE, {"scaleW": "nan"})
    assert raw(plan)[4:8] == bytes.fromhex("0000c0ff")


def test_a_log_cut_anywhere_reads_the_same_after_an_editor_trims_it():
    cuts = set()
    for height in range(1100, 1112):
        plan = tilescope.plan(IMAGE | {"inputs": {"x": [height - 1099, height, 10 ** (height % 4), 3]}})
        text = log(raw(plan))
        cuts |= {line[-1] == " " for line in text.splitlines()[:-1]}
        for form in (text, "\r\n".join(line.rstrip() for line in text.splitlines())):
            assert structs.decode("upsample_nearest", form).to_dict()["tiling"] == stored(plan)
    assert cuts == {True, False}


@pytest.mark.parametrize(
    "text",
    [
        "64 4294967552 ",
        "\ufeff[64, 4294967552]\r\n",
        '"64 4294967552 "',
        'uint64_t expectTilingKey = 8;\nstring expectTilingData = "64 42949"\n  "67552 ";\nsize_t ws = 16777216;',
        "64 0 256 1",
        "Tiling Key: 8, len: 16, numBlocks: 1\nPrintTilingData[0]: Aligned TilingData Size: 16, "
        "data(uint32_t): 64 0 2\n"
        "PrintTilingData[1]: 56 1 ",
        "tiling data: 40 00 00 00 00 00 00 00\n00 01 00 00 01 00 00 00\n[ERROR] next line",
        "0x40, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x01, 0x00, 0x00, 0x01, 0x00, 0x00, 0x00",
        "tiling data: 64 4294967552",
    ],
)
def test_text_as_people_copy_it(text):
    assert structs.decode("minimum", text).tiling == {"dimLen": 64, "tileNum": 256, "blockNum": 1, "scalarFlag": 0}


def test_the_key_picks_the_struct_when_a_log_adds_bytes():
    text = log(raw(tilescope.plan(FLAT)) + b"\x07" * 700)
    assert "dimLen" in structs.decode("minimum", text, key=8).tiling
    assert "dimLen" in structs.decode("minimum", "Tiling Key: 8, len: 16, numBlocks: 1\n" + text).tiling


@pytest.mark.parametrize(
    ("op", "text", "message"),
    [
        ("prelu", "1 2 3", "too short.*14 int64 words, and this has 3"),
        ("abs", "1 2 3", "too long"),
        ("prelu", "hello world", "no tiling data: 'hello'"),
        ("prelu", "tiling data:" + " " * 10**6, "no tiling data"),
        ("abs", f"1 {2**64}", "not a 64-bit word"),
        ("minimum", raw(tilescope.plan(BROADCAST))[:200].hex(" "), "too short"),
        ("minimum", "tiling key: 7, tiling data: 00 00", "no tiling key 7"),
        ("upsample_nearest", log(raw(tilescope.plan(IMAGE))).splitlines()[0], "too short"),
        ("upsample_nearest", log(raw(tilescope.plan(IMAGE))).splitlines()[1], r"PrintTilingData\[0\]"),
        ("minimum", log(raw(tilescope.plan(FLAT))) * 2, "2 launches"),
        ("prelu", "1 " * 2**20, "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_text_says_what_is_wrong(op, text, message):
    with pytest.raises(BadInput, match=message):
        structs.decode(op, text)


def test_a_pasted_plan_runs_with_its_own_block_count():
    case = {"op": "round", "inputs": {"x": [500_000]}}
    other = tilescope.plan(case | {"cores": 20})
    edit = structs.decode("round", structs.encode(other)).as_edit(tilescope.plan(case))
    pasted = tilescope.plan(case, edit)
    assert (pasted.block_dim, pasted.tiling) == (20, other.tiling)
    assert tilescope.run(pasted).faults == []


def test_data_for_another_key_cannot_run():
    with pytest.raises(tilescope.Rejected, match="cannot change the key"):
        structs.decode("minimum", "64 4294967552").as_edit(tilescope.plan(BROADCAST))


def test_commands(monkeypatch, capsys):
    assert main(["encode", "minimum", "8,8", "8,8", "--dtype", "fp16"]) == 0
    text = capsys.readouterr().out
    assert text == "64 4294967552 \n"
    monkeypatch.setattr("sys.stdin", io.StringIO(text))
    assert main(["decode", "Minimum", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["tiling"]["tileNum"] == 256
    monkeypatch.setattr("sys.stdin", io.StringIO(text))
    assert main(["decode", "prelu"]) == 2
    assert "too short" in capsys.readouterr().err


def test_mangled_text_gives_fields_or_a_message():
    rng, decoded = random.Random(3), 0
    plans = [tilescope.plan(record["case"]) for record in WORDS]
    pieces = ["-", "9" * 25, " ", "\n", "ff", '"', "٣", "PrintTilingData[1]: ", "tiling key: 8", "4294967295", "7"]
    for _ in range(1500):
        plan = rng.choice(plans)
        text = rng.choice([structs.encode(plan), log(raw(plan)), dump(plan), rng.randbytes(len(raw(plan))).hex(" ")])
        for _ in range(rng.randrange(3)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 1, 30]) :]
        try:
            found = structs.decode(plan.case.op, text)
            json.dumps(found.to_dict(), allow_nan=False)
            decoded += 1
            found.as_edit(plan)
        except tilescope.Rejected as error:
            assert str(error).endswith((".", "?"))
    assert decoded > 500


def short_round(plan):
    """Round's 32 bytes since ops-math 6d0de35db."""
    t = plan.tiling
    scalars = {7: ("f", "decimals"), 9: ("f", "decimals"), 13: ("i", "num"), 15: ("ii", "power", "num")}
    form, *names = (scalars | {17: scalars[15]}).get(plan.tiling_key, ("",))
    return struct.pack(f"<qii{form}", *(t[name] for name in ("dim0", "coreNum", "ubFormer", *names))).ljust(32, b"\0")


@pytest.mark.parametrize(
    ("dtype", "decimals"),
    [("float32", d) for d in (0, 1, 2, -3, 38, 39)] + [("int32", d) for d in (0, -1, -8, -9, -400)],
)
def test_rounds_shorter_struct(dtype, decimals):
    case = {"op": "round", "dtype": dtype, "inputs": {"x": [500_000]}, "attrs": {"decimals": decimals}}
    own, other = tilescope.plan(case), tilescope.plan(case | {"cores": 20})
    data = short_round(other)
    as_words = " ".join(map(str, np.frombuffer(data, "<i8")))
    keyed = f"tiling key: {own.tiling_key}, tiling data: {data.hex(' ')}"
    for text in (log(data), log(data + b"\x07" * 32), log(data + bytes(96)), as_words, keyed):
        decoded = structs.decode("round", text)
        assert decoded.tiling.items() <= other.tiling.items() and decoded.block_dim == 20
        assert len(decoded.tiling) == 3 + np.count_nonzero(np.frombuffer(data[16:], "<i4"))
        assert tilescope.plan(case, decoded.as_edit(own)).tiling == other.tiling


def test_the_longer_struct_cut_short_is_not_taken_for_the_shorter():
    data = raw(tilescope.plan({"op": "round", "inputs": {"x": [500_000]}}))
    for size in (32, 48, 88):
        with pytest.raises(BadInput, match="too short"):
            structs.decode("round", data[:size].hex(" "))


@pytest.mark.parametrize("count", [1, 3])
def test_a_struct_that_ends_inside_a_word_keeps_its_last_field(count, monkeypatch):
    values = dict(zip("abc"[:count], (7, 8, 9), strict=False))
    declared = dataclasses.replace(
        tilescope.operators()["abs"],
        name="narrow",
        fields=[Field(name, ctype="uint32") for name in values],
        tiling=lambda case, why: Tiling(1, values),
    )
    monkeypatch.setattr(registry, "_own", {"narrow": declared})
    text = structs.encode(tilescope.plan({"op": "narrow", "inputs": {"x": [8]}}))
    assert text == ("7 " if count == 1 else f"{8 << 32 | 7} 9 ")
    assert structs.decode("narrow", text).tiling == values


def test_a_log_that_powershell_saved(monkeypatch, capsys):
    saved = log(raw(tilescope.plan(FLAT))).replace("\n", "\r\n").encode("utf-16")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(saved)))
    assert main(["decode", "minimum"]) == 0
    assert "tileNum" in capsys.readouterr().out
