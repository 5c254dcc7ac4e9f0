"""Users' files of cases, in each kind, clean and as they really arrive."""

import csv
import io
import json
import random
import subprocess
import sys

import pytest

import tilescope
from tilescope.base import limits
from tilescope.base.errors import BadInput
from tilescope.formats.case_files import read_entries
from tilescope.formats.records import attempt


def sheet(rows, delimiter=",", end="\n"):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator=end).writerows(rows)
    return out.getvalue()


def records(text, **platform):
    return [attempt(entry).record for entry in read_entries(text.encode(), platform)]


def told(text, **platform):
    """For each row, its case in words, or why it has none."""
    return [
        next((f"{key}: {record[key]}" for key in ("rejected", "skipped") if key in record), None)
        or str(tilescope.Case.from_dict(record["case"]))
        for record in records(text, **platform)
    ]


def tensor(dtype, shape):
    return {"name": "t", "type": "tensor", "dtype": dtype, "shape": shape, "range_values": [-1, 1]}


def attr(name, value):
    return {"name": name, "type": "attr", "dtype": "int", "shape": None, "range_values": value}


def atk(*tests, indent=None):
    listed = [{"id": n, "aclnn_name": name, "inputs": inputs} for n, (name, *inputs) in enumerate(tests)]
    return json.dumps(listed, indent=indent)


ROUND = '{"op": "round", "inputs": {"x": [1024]}}'
PLAIN = [
    ["id", "op", "dtype", "x", "decimals", "ub_bytes", "edit"],
    ["a", "prelu", "fp16", "8,64,56,56", "", "", ""],
    ["b", "round", "", "4096", "2", "248KiB", "ubTailOfTailBlock:100; block_dim=3"],
]
TTK = [
    [
        "testcase_name",
        "op_name",
        "input_dtypes",
        "input_shapes",
        "input_ori_shapes",
        "input_formats",
        "input_ori_formats",
        "output_dtypes",
        "output_shapes",
        "attributes",
        "is_enabled",
    ],
    ["p", "prelu", "('float16', 'float16')", "((2, 2, 5, 5, 16), (1,))", "((2, 20, 5, 5), (1,))", "('NC1HWC0', 'ND')"],
    ["r", "round", "('float32',)", "((2, 2, 5, 5, 16),)", "((2, 20, 5, 5),)", "", "", "", "", "{'decimals': -1}"],
    [
        "f",
        "fill",
        "('int64', 'int8')",
        "((2,), (1,))",
        "((1,),)",
        "",
        "",
        "('int8',)",
        "((70, 4),)",
        "{'dims': [70, 4]}",
    ],
    [
        *["u", "upsample_nearest", "('float32',)", "((1, 3, 8, 8),)", "", "('NCHW',)", "", "", ""],
        "{'output_size': (16, 16), 'scales_h': 0.5, 'exact_mode': True, 'other': -inf}",
    ],
    ["off", "round", "('float32',)", "((8,),)", "", "", "", "", "", "{}", "FALSE"],
    ["wide", "minimum", "('float64', 'float64')", "((8,), (8,))"],
    ["code", "round", "('float32',)", "[print('ran')]"],
]
PROFILE = [
    ["Op Name", "OP Type", "Task Duration(us)", "Block Num", "Input Shapes", "Input Data Types", "Output Shapes"],
    ["Mul7", "Mul", "3.5", "40", '"4,1024;"', "FLOAT;FLOAT", '"4,1024"', "FLOAT"],
    ["Fill1", "Fill", "1.25", "1", '"1;"', "INT64;DT_BF16", '"300"', "DT_BF16"],
    ["PRelu3", "PRelu", "9", "48", '"2,6,5,5;1,6,1,1"', "FLOAT16;FLOAT16", '"2,6,5,5"', "FLOAT16"],
    ["aclnnUpsampleNearestExact2d_0", "UpsampleNearest", "2", "8", '"1,4,4,3"', "FLOAT", '"1,8,12,3"', "FLOAT"],
    ["Square2", "Square", "N/A", "0", '""', "FLOAT", '""', "FLOAT"],
    ["Mixed", "Add", "1", "1", '"4;4"', "FLOAT;FLOAT16", '"4"', "FLOAT"],
    ["Conv", "Conv2D", "80", "24", "N/A", "N/A", "N/A", "N/A"],
]
PROFILE[0].append("Output Data Types")
ATK = [
    ("aclnnPrelu", tensor("bf16", [4, 3, 2]), tensor("fp16", [3])),
    ("Minimum", tensor("bool", [4]), tensor("bool", [])),
    ("InplaceFillScalar", tensor("int8", []), attr("value", [-1, 1])),
    (
        "UpsampleNearestExact2d",
        tensor("fp16", [10, 8, 1, 8]),
        [attr("size", 4), attr("size", 47)],
        attr("scalesH_double", 6),
    ),
    ("UpsampleNearestExact1d", tensor("fp32", [2, 3, 5]), attr("size", 7), [attr("outputSize_int", 4)]),
    ("Div", tensor("fp32", [4]), tensor("fp32", [1])),
    ("Add", tensor("fp32", [4]), tensor("fp32", [4]), attr("alpha", [1, 1])),
    ("Add", tensor("fp32", [4]), tensor("fp32", [4]), attr("alpha", 2)),
    ("Adds", tensor("fp32", [4]), attr("other", 2)),
    ("Abs", tensor("fp32", [0, 4])),
]


def test_json_lines_hold_bare_cases_and_records():
    record = {"id": 7, "case": json.loads(ROUND), "soc": "910B4", "edit": {"block_dim": 2}, "plan": "ignored"}
    bare, full = read_entries(f"{ROUND}\n\n{json.dumps(record)}\n".encode())
    assert (bare.id, full.id) == (None, 7)
    plan = attempt(full).plan
    assert (plan.case.chip.name, plan.block_dim) == ("910B4", 2)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"op": "round", "inputs":', "not valid JSON"),
        ("not json", "not valid JSON"),
        ("[1, 2]", "is an object"),
        ('{"id": NaN, "op": "round"}', "The id is nan"),
        ('{"id": ' + "[" * 100 + "]" * 100 + "}", "nested more than 32"),
        ("[" * 100_000, "nested more than 32"),
        ('{"id": ' + "9" * 5000 + "}", "too many digits"),
        ('{"id": "\\ud800", "op": "round"}', "Unicode"),
        ('{"op": "round", "op": "abs"}', "given twice"),
        ('{"op": "round", "dtpye": "fp16", "inputs": {"x": [4]}}', "no key 'dtpye'"),
        ('{"op": "round", "decimals": 2, "inputs": {"x": [4]}}', "no key 'decimals'"),
        ('{"op": "round."}', "Did you mean round"),
        ('{"case": 3}', "no object"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_json_line_costs_no_other(line, cause):
    first, good, last = records(f"{line}\n{ROUND}\n{line}")
    assert cause in first["rejected"] and cause in last["rejected"] and "plan" in good


def test_a_plain_csv_has_a_links_parameters():
    first, second = records(sheet(PLAIN))
    assert (first["id"], first["case"]["inputs"]) == ("a", {"x": [8, 64, 56, 56], "weight": [64]})
    assert (second["case"]["attrs"], second["edit"]) == ({"decimals": 2}, {"ubTailOfTailBlock": 100, "block_dim": 3})


def test_a_bad_csv_row_costs_no_other():
    rows = told('op,x,cores\nround,8,64,\nround,"8,64\nabs,"2,3",4\nconv2d,8\n,8\nround,8,many\nneg,5\n')
    assert "Line 2: The row has 4 cells" in rows[0] and "Line 3: A quote is not closed" in rows[1]
    assert rows[3].startswith("skipped") and "names no operator" in rows[4] and "cores: 'many'" in rows[5]
    assert (rows[2], rows[6]) == ("Abs float32 x=[2,3]", "Neg float32 x=[5]")


def test_remarks_are_ignored_but_a_misspelled_column_is_not():
    (entry,) = read_entries(b'op,x,Remarks\nabs,4,"two\nlines"\n')
    assert (str(entry.case), entry.note) == ("Abs float32 x=[4]", "Ignored: 'remarks'.")
    assert "no parameter 'dtpye'" in told("op,x,dtpye\nabs,4,fp16\n")[0]


@pytest.mark.parametrize(
    "text",
    [
        "op,x,chip,cores,UB\nround,8\nround,8,,4\nround,8,910B2\nround,8,,4,4096\n",
        "\n".join(
            json.dumps(json.loads(ROUND) | own)
            for own in ({}, {"cores": 4}, {"soc": "910B2"}, {"cores": 4, "ub_bytes": 4096})
        ),
    ],
)
def test_the_platform_supplies_only_what_a_row_lacks(text):
    budgets = [(one["case"]["cores"], one["case"]["ub_bytes"]) for one in records(text, soc="310p3", cores="6")]
    assert budgets == [(6, 262144), (4, 262144), (48, 196352), (4, 4096)]
    with pytest.raises(BadInput, match="not a chip"):
        records(text, soc="911")


def test_ttk_kernel_rows():
    assert told(sheet(TTK)) == [
        "PReLU float16 x=[2,20,5,5] weight=[1]",
        "Round float32 x=[2,2,5,5,16] decimals=-1",
        "Fill int8 dims=[70,4]",
        "UpsampleNearest float32 x=[1,3,8,8] format=NCHW output_size=[16,16] scale_h=0.5 exact=true",
        "skipped: The file turns this row off (is_enabled).",
        "skipped: Tilescope has no dtype 'float64'.",
        "rejected: Line 8: input_shapes: \"[print('ran')]\" is not a Python literal.",
    ]
    assert "stored as NC1HWC0 [2,2,5,5,16]" in read_entries(sheet(TTK).encode())[0].note


def test_ttk_api_rows():
    rows = [
        ["testcase_name", "api_name", "tensor_view_shapes", "tensor_dtypes", "attributes"],
        ["a", "aclnnInplaceFillTensor", "((3, 4), (1,))", "('int32', 'int32')", "{}"],
        ["b", "aclnnGeTensor", "((3, 4), (4,), (3, 4))", "('float16', 'float16', 'bool')", ""],
        ["c", "aclnnUpsampleNearestExact1d", "((1, 2, 5), (1, 2, 20))", "('float32', 'float32')", "{'scales': 4.0}"],
    ]
    assert told(sheet(rows)) == [
        "Fill int32 dims=[3,4]",
        "GreaterEqual float16 x1=[3,4] x2=[4]",
        "UpsampleNearest float32 x=[1,5,2] format=NLC output_size=[20] scale_h=0.25 exact=true",
    ]


@pytest.mark.parametrize("indent", [None, 2])
def test_atk_tests_become_what_aclnn_launches(indent):
    rows = told(atk(*ATK, indent=indent))
    assert rows[:7] == [
        "PReLU float32 x=[4,3,2] weight=[3]",
        "LogicalAnd bool x1=[4] x2=[]",
        "Fill int8 dims=[1]",
        "UpsampleNearest float16 x=[10,1,8,8] format=NHWC output_size=[4,47] exact=true",
        "UpsampleNearest float32 x=[2,5,3] format=NLC output_size=[7] exact=true",
        "RealDiv float32 x1=[4] x2=[1]",
        "Add float32 x1=[4] x2=[4]",
    ]
    for row, why in zip(rows[7:], ("alpha", "'Adds'", "empty"), strict=True):
        assert row.startswith("skipped") and why in row


def test_a_profile_gives_launches_and_what_was_measured():
    assert told(sheet(PROFILE)) == [
        "Mul float32 x1=[4,1024] x2=[]",
        "Fill bfloat16 dims=[300]",
        "PReLU float16 x=[2,6,5,5] weight=[6]",
        "UpsampleNearest float32 x=[1,4,4,3] format=NHWC output_size=[8,12] exact=true",
        "Square float32 x=[]",
        "skipped: The inputs differ in dtype (float32 and float16), and a case has one.",
        "skipped: Tilescope has no operator 'Conv2D'.",
    ]
    entries = read_entries(sheet(PROFILE).encode())
    measured = [(entry.id, entry.measured_blocks, entry.measured_us) for entry in entries]
    assert (measured[0], measured[4]) == (("Mul7", 40, 3.5), ("Square2", None, None))
    assert "no shapes" in told("Name,Type,Duration(us),Block Dim\nFill1,N/A,1.2,0\n")[0]


@pytest.mark.parametrize("rows", [PLAIN, TTK[:-1], PROFILE], ids=["plain", "ttk", "profile"])
def test_saved_or_typed_sheets_read_like_clean_ones(rows):
    header, *body = rows
    for text in (
        "\ufeff" + sheet(rows, end="\r\n"),
        sheet(rows, end="\r"),
        "sep=;\n" + sheet(rows, ";"),
        sheet(rows, "\t"),
        sheet([[f" {name.upper().replace('_', ' ')} " for name in header], *body]),
        sheet([["My cases, by type", "", ""], [], header, [""] * 5, *body, []]),
        sheet([["", *row, ""] for row in rows]),
        sheet([header, body[0], header, *body[1:]]),
    ):
        assert records(text) == records(sheet(rows))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PK\x03\x04 cut short", "no workbook"),
        (b"\x81\x20\x8d\x90\xff", "not text"),
        (b"a,b\n1,2\n", "no known kind"),
        (b" \n", "empty"),
        (b"op,x\n", "no cases"),
        (atk(*ATK, indent=2)[:-40].encode(), "not valid JSON at line"),
    ],
    ids=range(6),
)
def test_an_unreadable_file_says_why(content, cause):
    with pytest.raises(BadInput, match=cause):
        read_entries(content)


@pytest.mark.parametrize("limit", ["FILE_ROWS", "UPLOAD_BYTES"])
def test_limits_are_stated(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(BadInput, match="the limit of 1"):
        read_entries(sheet(PLAIN).encode())


def test_reading_loads_no_heavy_library():
    script = (
        f"import sys; from tilescope.formats import case_files; case_files.read_entries({ROUND.encode()!r}); "
        "print({'pandas', 'plotly', 'streamlit'} & {*sys.modules})"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_mangled_files_give_records_or_a_message():
    rng, planned = random.Random(5), 0
    seeds = [sheet(PLAIN), sheet(TTK), sheet(PROFILE), atk(*ATK), f"{ROUND}\n" * 3]
    pieces = [*"\"',;\n\r[](){}:\0\\-", "nan", "None", "null", "1e999", "9" * 30, "b'x'", "1j", "...", "é", "0"]
    for _ in range(1200):
        text = rng.choice(seeds)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 1, 1, 6]) :]
        try:
            found = records(text)
        except BadInput:
            continue
        json.dumps(found, ensure_ascii=False).encode()
        assert all(len({"plan", "rejected", "skipped"} & record.keys()) == 1 for record in found)
        planned += sum("plan" in record for record in found)
    assert planned > 2000


def test_any_value_anywhere_in_a_json_row_costs_no_other_row():
    def replaced(value, new):
        yield new
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            for inner in replaced(value[key], new):
                yield value | {key: inner} if isinstance(value, dict) else [*value[:key], inner, *value[key + 1 :]]

    record = {"id": 1, "soc": "910B2", "case": json.loads(ROUND) | {"attrs": {"decimals": 1}}, "edit": {"dim0": 5}}
    odd = [None, True, -1, 2**70, 1.5, float("nan"), "", "x", [], [[]], [None], {}, {"a": 1}]
    rows = [row for seed in (record, *json.loads(atk(*ATK[:7]))) for new in odd for row in replaced(seed, new)]
    assert len(records("\n".join(map(json.dumps, rows)))) == len(rows)
