"""Files that once got a wrong answer, and others of their kinds."""

import dataclasses
import io
import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import tilescope
from tilescope.authoring import Input, Output
from tilescope.base import limits
from tilescope.base.errors import BadInput
from tilescope.cli import main
from tilescope.formats.case_files import read_entries
from tilescope.formats.records import attempt
from tilescope.model import registry

FILES = Path(__file__).parent / "files"
TTK_CALLS = "testcase_name,api_name,tensor_view_shapes,tensor_dtypes,scalar_dtypes,scalar_data_ranges,attributes\n"
PROFILE = "Name,Type,Task Type,Duration(us),Block Dim,Input Shapes,Input Data Types\n"


def entries(file):
    return read_entries((FILES / file).read_bytes() if isinstance(file, str) else file)


def told(file):
    """For each row, its id and its case or why it has none."""
    return [(one.id, one.rejected or one.skipped or str(tilescope.Case.from_dict(one.case))) for one in entries(file)]


def workbook(**sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content, engine="openpyxl") as writer:
        for name, rows in sheets.items():
            pd.DataFrame(map(pd.Series, rows)).to_excel(writer, sheet_name=name, header=False, index=False)
    return content.getvalue()


@pytest.mark.parametrize(
    ("file", "row_id", "case"),
    [
        ("gbk.csv", "第一层", "PReLU float16 x=[8,64,56,56] weight=[64]"),
        ("utf16.jsonl", None, "Round float32 x=[100]"),
        ("book.xlsx", None, "Round float32 x=[100]"),
        ("chinese_header.csv", "a", "Round float16 x=[65537]"),
        ("title.csv", "a", "PReLU float32 x=[8,64] weight=[64]"),
        ("brace_in_remark.csv", "a", "Round float32 x=[100]"),
        ("名称\t算子\t形状\n残差\tabs\t8×64\n".encode("utf-16"), "残差", "Abs float32 x=[8,64]"),
        ("id;op;x\r\nGröße;abs;8\r\n".encode("cp1252"), "Größe", "Abs float32 x=[8]"),
        (b"op,abs\nlayer,op type,op name,input shape\nl1,neg,Neg_7,8\n", "l1", "Neg float32 x=[8]"),
        (b"op,x,x2\nadd,8x4,4\n", None, "Add float32 x1=[8,4] x2=[4]"),
        (b"op,shape\nfill,8x4\n", None, "Fill float32 dims=[8,4]"),
        (b"op,x,shape\nabs,8,square\n", None, "Abs float32 x=[8]"),
    ],
    ids=range(12),
)
def test_one_case_however_it_is_saved(file, row_id, case):
    assert told(file) == [(row_id, case)]


def test_chinese_columns_are_not_ignored():
    (entry,) = entries("chinese_header.csv")
    assert (entry.case.cores, entry.note) == (8, None)


def test_every_sheet_of_a_workbook_is_read():
    first = [["ResNet"], [], ["name", "op", "shape", "cores"], ["a", "abs", 100, 8.0], ["b", "abs", "lots"], ["Total"]]
    rows = told(workbook(vision=first, notes=[["see\nwiki"]], text=[["op", "shape"], ["neg", "8x4"]]))
    assert (rows[0], rows[4]) == (("a", "Abs float32 x=[100]"), (None, "Neg float32 x=[8,4]"))
    assert rows[1][1].startswith("Sheet 'vision', row 5: x: 'lots'")
    assert rows[2:4] == [("Total", "The row is a total."), ("Sheet 'notes'", "The sheet has no op column.")]


@pytest.mark.parametrize(
    "header",
    [
        "Layer,Op Type,Input Shape (NCHW),Precision,# Calls",
        "Layer name,Operator,Input shapes,Dtype,Num calls",
        "Module,Type,Input size,Data type,Repeats",
        "网络层,算子名称,输入1 shape,数据类型（dtype）,数量",
        "层名称,类型,输入维度,精度,出现次数",
    ],
)
def test_headings_as_people_word_them(header):
    (entry,) = entries(f"Model,ResNet\n序号,{header}\n1,stem,relu,8x64,FP16,30\n".encode())
    assert (entry.id, str(entry.case), entry.repeats) == ("stem", "Relu float16 x=[8,64]", 30)


def test_a_vague_heading_gives_way():
    (entry,) = entries(b"type,op,input size,x,precision,time\nunary,abs,512,8x64,1e-3,25\n")
    assert (str(entry.case), entry.repeats) == ("Abs float32 x=[8,64]", 1)
    assert entry.note == "Ignored: 'type', 'input_size', 'precision' and 'time'."
    assert "is not a dtype" in told(b"op,x,precision\nabs,8,FP8\n")[0][1]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ('add,"[8, 64], [64]"', "Add float32 x1=[8,64] x2=[64]"),
        ('add,"[[8, 64], []]"', "Add float32 x1=[8,64] x2=[]"),
        ("add,8×64；64", "Add float32 x1=[8,64] x2=[64]"),
        ("add,[8, 64], [8, 1]", 'Line 2: The row has 3 cells for 2 columns. Put a shape in quotes: "8,64".'),
        ("abs,[8, 64, 7]", "Abs float32 x=[8,64,7]"),
        ("abs,8;64", "Abs float32 x=[8,64]"),
        ("abs,8x64;64", "Line 2: '8x64;64' holds 2 shapes, but Abs takes 1."),
        ("nn.PReLU,8x64", "PReLU float32 x=[8,64] weight=[64]"),
        ("aten::relu_,8", "Relu float32 x=[8]"),
    ],
)
def test_cells_as_people_fill_them(row, expected):
    assert told(f"op,shape\n{row}\n".encode()) == [(None, expected)]


def test_one_shape_serves_both_inputs_unless_a_column_is_there_for_the_second():
    (entry,) = entries(b"op,shape\nadd,8x64\n")
    assert str(entry.case) == "Add float32 x1=[8,64] x2=[8,64]" and "x2 was taken" in entry.note
    assert entries(b"op,shape,shape2\nadd,8x64,\n")[0].rejected


def test_a_missing_shape_names_the_columns_that_were_not_understood():
    (entry,) = entries(b"op,geometry\nabs,8x64\n")
    assert entry.rejected == "Line 2: No column gives the shape of x. Name one shape. Ignored: 'geometry'."


def test_counts_with_a_unit_are_read_and_others_get_a_note():
    *read, unread = entries("op,x,count\nabs,8,5次\nabs,8,x12\nabs,8,0\nabs,8,many\n".encode())
    assert [(one.repeats, one.note) for one in read] == [(5, None), (12, None), (0, None)]
    assert unread.repeats == 1 and "'many'" in unread.note


def test_a_merged_cell_holds_for_each_of_its_rows():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in (["ResNet"], ["op", "dtype", "shape"], ["abs", "fp16", 8], [None, None, 9], [], ["neg", None, 7]):
        book.active.append(row)
    for cells in ("A1:C1", "A3:A5", "B3:B4", "F8:F9"):
        book.active.merge_cells(cells)
    book.save(content)
    cases = ["Abs float16 x=[8]", "Abs float16 x=[9]", "Neg float32 x=[7]"]
    assert [case for _, case in told(content.getvalue())] == cases


def test_a_sheet_of_ones_own():
    found = tilescope.survey(FILES / "own_sheet.csv")
    by_id = {row.ids[0]: row for row in found.rows}
    assert by_id["stem"].ids == ["stem", "stem2"] and by_id["stem"].notes == ["Ignored: 'score' and 'expect'."]
    assert "'65,537' was read as 2 axes" in by_id["logits"].notes[0]
    assert "'prleu' may be a typo for prelu" in found.summary
    assert "typo" not in tilescope.survey(b"op,x\nconv2d,8\nmatmul,8\n").summary


def test_a_shape_that_may_lack_its_quotes_shows_its_cores(capsys):
    assert [line["cores"] for line in tilescope.survey(b"op,x,cores\nround,8,7\n").table()] == [7]
    main(["cases", str(FILES / "unquoted_shape.csv")])
    assert capsys.readouterr().out.count("1 of 64 cores on 950PR_9589") == 2


def test_keys_beside_a_case_get_a_note():
    edits, beside = (entry.note for entry in entries("misplaced_keys.jsonl"))
    assert "'edits'. Did you mean 'edit'?" in edits and "'cores' and 'dtype'" in beside
    record = {"case": {"op": "round", "inputs": {"x": [8]}}, "decimals": 2, "remark": "fine"}
    assert entries(json.dumps(record).encode())[0].note.startswith("Ignored: 'decimals', which")


@pytest.mark.parametrize(
    "command",
    [
        "run round 4096 --soc 950DT_9581 --edit ubTailOfTailBlock=100",
        "suggest round 65537",
        "sweep round 8 --vary x=1..2000 --points 3",
        f"cases {FILES / 'own_sheet.csv'} --cores 8",
        f"cases {FILES / 'profile.csv'}",
    ],
    ids=range(5),
)
def test_records_that_tilescope_wrote_get_no_note(command, capsys):
    main([*command.split(), "--json"])
    assert {entry.note for entry in read_entries(capsys.readouterr().out.encode())} == {None}


def test_a_profile_is_not_blamed_for_our_code_or_our_chip():
    found = tilescope.survey(FILES / "profile.csv")
    assert not found.failed and {row.status for row in found.rows} == {"unchecked"}
    assert all(row.lost_us is None for row in found.rows)
    assert "other code" in next(row.problem for row in found.rows if row.case.op == "prelu")
    assert any("AI_CPU" in group.why for group in found.skipped)
    assert {chip.cores for chip in found.fit.chips} == {48}
    assert {attempt(entry, run_kernel=True).status for entry in entries("profile.csv")} <= {None, 0}


def test_a_profile_of_our_own_prelu_keeps_its_error_and_a_refusal_of_other_code_is_none():
    rows = 'a,Prelu,AI_CORE,9,2,"1,6977;6977",FLOAT;FLOAT\nb,Abs,AI_CORE,1,1,0,FLOAT\n'
    assert [row.status for row in tilescope.survey((PROFILE + rows).encode()).rows] == ["error", "unchecked"]


@pytest.mark.parametrize(
    ("blocks", "cores"), [([48] * 20 + [64, 900], 48), ([40, 40, 48], 48), ([32], 40), ([3], None)]
)
def test_the_chips_that_fit(blocks, cores):
    rows = "".join(f"a,Conv2D,AI_CORE,1,{count},8,FLOAT\n" for count in blocks) + "b,Abs,AI_CPU,1,72,8,FLOAT\n"
    fit = tilescope.survey((PROFILE + rows).encode()).fit
    assert (fit and fit.cores) == cores


def test_calls_with_a_scalar():
    less, adds, torch = (case for _, case in told("ttk_scalar_calls.csv"))
    assert less == "Less int64 x1=[4096,1] x2=[]"
    assert "does not know" in adds and "does not know" in torch
    calls = [("EqScalar", "float16", "float32"), ("InplaceGtScalar", "int32", "float32"), ("GeScalar", "int8", "int64")]
    rows = "".join(f"a,aclnn{call},\"((8,),(8,))\",\"('{own}','bool')\",\"('{one}',)\"\n" for call, own, one in calls)
    cases = [case.split()[:2] for _, case in told((TTK_CALLS + rows).encode())]
    assert cases == [["Equal", "float16"], ["Greater", "float32"], ["GreaterEqual", "int8"]]


def test_add_runs_only_with_alpha_fixed_at_one():
    assert all("alpha" in entry.skipped for entry in entries("ttk_alpha.csv"))
    fixed = ['"((1,1),)",', ",{'alpha': 1}"]
    rows = "".join(f'a,aclnnSub,"((6,),(6,),(6,))",float32,float32,{alpha}\n' for alpha in fixed)
    assert told((TTK_CALLS + rows).encode()) == [("a", "Sub float32 x1=[6] x2=[6]")] * 2


def test_an_output_that_is_not_the_operators_is_rejected():
    shape, dtype = (entry.rejected for entry in entries("ttk_wrong_output.csv"))
    assert "[4,32], but Tanh's y would be [4,64]" in shape and "would be float32" in dtype
    head = "op_name,input_shapes,input_dtypes,output_shapes,output_dtypes\n"
    rows = "".join(f'less,"((4,1),(8,))",float32,"((4,8),)",{dtype}\n' for dtype in ("bool", "float32"))
    assert [bool(entry.rejected) for entry in entries((head + rows).encode())] == [False, True]


@pytest.mark.parametrize(
    "make",
    [
        lambda rows: b"op,x\n" + b"abs,8\n\n" * rows,
        lambda rows: b'{"op": "abs", "inputs": {"x": [8]}}\n' * rows,
        lambda rows: json.dumps([{"op": "abs", "inputs": {"x": [8]}}] * rows, indent=1).encode(),
        lambda rows: workbook(only=[["op", "x"], *[["abs", 8]] * rows]),
    ],
    ids=["csv", "json lines", "json", "xlsx"],
)
def test_too_many_rows_are_refused_before_any_is_read(make, monkeypatch):
    monkeypatch.setattr(limits, "FILE_ROWS", 100)
    assert len(read_entries(make(100))) == 100
    monkeypatch.setattr("tilescope.formats.case_files.rows.find_operator", lambda name: pytest.fail("A row was read."))
    with pytest.raises(BadInput, match="limit of 100 rows"):
        read_entries(make(101))


def test_an_operator_with_dtypes_and_outputs_of_its_own(monkeypatch):
    inputs = (Input("x"), Input("mask", optional=True), Input("index", dtype=("int32", "int64")))
    own = dataclasses.replace(
        tilescope.operators()["abs"], name="pick", inputs=inputs, outputs=[Output("z", shape=None)]
    )
    monkeypatch.setattr(registry, "_own", {"pick": own})
    files = (
        'op_name,input_shapes,input_dtypes,output_shapes\npick,"((8,),None,(3,))","(half,None,int64)","((3,),)"\n',
        "Type,Block Dim,Input Shapes,Input Data Types,Output Shapes\nPick,1,8;;3,FLOAT16;DT_UNDEFINED;INT64,3\n",
        "op,dtype,x,index,dtype:index,z\npick,fp16,8,3,int64,3\n",
    )
    expected = tilescope.Case(
        "pick", "float16", {"x": [8], "index": [3]}, dtypes={"index": "int64"}, outputs={"z": [3]}
    )
    assert [tilescope.Case.from_dict(entries(file.encode())[0].case) for file in files] == [expected] * 3
