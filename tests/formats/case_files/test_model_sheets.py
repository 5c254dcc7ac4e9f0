"""The sheets in which people list a model's layers."""

import io
from pathlib import Path

import openpyxl
import pytest

import tilescope
from tilescope.base.errors import BadInput
from tilescope.cli import main
from tilescope.formats.case_files import read_entries
from tilescope.formats.tables import to_jsonl

FILES = Path(__file__).parent / "files"
PRELU = "PReLU float16 x=[8,64,56,56] weight=[64]"
IMAGE = "UpsampleNearest float16 x=[1,256,40,40] format=NCHW output_size=[80,80]"
PROFILE = "Name,Type,Duration(us),Block Dim,Input Shapes,Input Data Types"


def read(file):
    return read_entries((FILES / file).read_bytes() if file.endswith(("csv", "xlsx")) else file.encode())


def told(file):
    return [(one.id, one.rejected or str(tilescope.Case.from_dict(one.case)), one.repeats) for one in read(file)]


@pytest.mark.parametrize(
    ("file", "rows"),
    [
        ("types.csv", [("act", "Relu float16 x=[8,64,56,56]", 2), ("q", "Round float32 x=[65537]", 100)]),
        ("timed.csv", [("stem", PRELU, 2), ("q", "Round float32 x=[65537]", 100)]),
        ("opname.csv", [(None, PRELU, 2), (None, "Round float32 x=[65537]", 3)]),
        ("nodtype.csv", [("a", PRELU, 2)]),
        ("yolo.csv", [("up1", IMAGE, 2), ("act", "PReLU float16 x=[1,256,40,40] weight=[256]", 2)]),
        ("yolo3.csv", [("up1", IMAGE, 2)]),
        (
            "Layer,Type,Input Shapes,Input Data Types,Block Dim,Duration (us),Count\na,prelu,8x64x56x56,fp16,4,9,2\n",
            [("a", PRELU, 2)],
        ),
        ('Layer,Op Type,Input Shapes,Input Data Types,Count\na,prelu,"8,64,56,56",FLOAT16,2\n', [("a", PRELU, 2)]),
        (
            'Op Type,Input Shapes,Input Data Types,Calls\nPRelu,"""8,64,56,56;64""",FLOAT16;FLOAT16,2\n',
            [(None, PRELU, 2)],
        ),
        ("op_name,input_shapes,input_dtypes,count\nprelu,8x64x56x56,float16,2\n", [(None, PRELU, 2)]),
        ("op,type,shape\nprelu,half,8x64x56x56\nabs,Conv2d,8\n", [(None, PRELU, 1), (None, "Abs float32 x=[8]", 1)]),
        (f'{PROFILE},Count\na,Abs,2,1,"""8""",FLOAT,7\n', [("a", "Abs float32 x=[8]", 7)]),
    ],
    ids=range(12),
)
def test_a_sheet_is_read_as_what_it_is(file, rows):
    assert told(file) == rows


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ('"Input (N, C, H, W)",output_size', "80x80"),
        ("shape,layout,output_size", "nchw,1x256x80x80"),
        ("shape,output shape", "1x256x80x80"),
        ("输入形状(NCHW),输出尺寸", "80x80"),
        ("shape (NHWC),format,output_size", "NCHW,80x80"),
    ],
)
def test_an_image_s_layout_and_size_however_they_are_given(headings, cells):
    assert told(f"op,dtype,{headings}\nupsample_nearest,fp16,1x256x40x40,{cells}\n") == [(None, IMAGE, 1)]


def test_what_a_row_leaves_in_doubt_gets_a_note():
    image, prelu, add = read("yolo2.csv")
    assert (image.note, prelu.note, str(prelu.case)) == (None, "Ignored: 'format'.", PRELU) and add.case
    assert "taken to be NHWC" in read("op,x,output_size\nupsample_nearest,1x8x4x4,8x8\n")[0].note
    assert "takes axis 1" in read("op,shape (NHWC)\nprelu,1x4x4x8\n")[0].note
    right, wrong, fill = read("op,shape,output shape\nabs,4x8,4x8\nabs,4x8,4x9\nfill,,4x9\n")
    assert right.note is None and "output is [4,9]" in wrong.note and str(fill.case) == "Fill float32 dims=[4,9]"


def test_the_summary_names_ignored_columns_and_assumed_dtypes():
    summary = tilescope.survey(b"op,x,kind of number,format\nabs,8,fp16,ND\nlogical_not,8,,\n").summary
    assert "Ignored: 'kind_of_number' and 'format'. With no dtype given, float32 was assumed in 1 row." in summary
    assert "Ignored: 'cores'" in tilescope.survey(f'{PROFILE},cores\na,Abs,2,1,"""8""",FLOAT,7\n'.encode()).summary
    assert tilescope.survey(b"op,x,dtype\nabs,8,fp16\n").summary.endswith("0 skipped.")


def test_a_hidden_worksheet_is_left_out():
    found = tilescope.survey(FILES / "hidden_sheet.xlsx")
    assert [row.launches for row in found.rows if row.ids == ["a"]] == [3]
    assert "Sheet 'old' is hidden" in found.summary
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.create_sheet("cases").sheet_state = "veryHidden"
    book.save(content)
    with pytest.raises(BadInput, match="'cases' is hidden"):
        read_entries(content.getvalue())


LAUNCHES = "\n".join(
    [PROFILE, 'wide,MatMul,50,48,"""8,8""",FLOAT']
    + [f'r{n},Round,{0.5 + n / 10},{32 + n % 2},"""65537""",FLOAT' for n in range(5)]
    + ['p,PRelu,9,48,"""1,6977;6977""",FLOAT;FLOAT']
).encode()


@pytest.mark.parametrize(
    ("file", "platform"),
    [((FILES / "timed.csv").read_bytes(), None), (LAUNCHES, None), (LAUNCHES, {"cores": 64})],
    ids=range(3),
)
def test_a_download_loads_again_as_the_same_survey(file, platform):
    def lines(found):
        return [{**row.to_dict(), "ids": sorted(row.ids), "note": None} for row in found.rows]

    first = tilescope.survey(file, platform)
    again = tilescope.survey(to_jsonl(first.records()).encode())
    assert (lines(again), again.savings, again.status) == (lines(first), first.savings, first.status)


def test_the_command_s_records_keep_the_savings_too(capsys):
    main(["cases", str(FILES / "timed.csv"), "--json"])
    again = tilescope.survey(capsys.readouterr().out.encode())
    assert sum(row.saved_us or 0 for row in again.rows) == tilescope.survey(FILES / "timed.csv").rows[0].saved_us > 0


@pytest.mark.parametrize("file", [LAUNCHES, b"op,x,count,time (ms)\nround,65537,5,0.0007\n"], ids=range(2))
def test_no_saving_exceeds_the_measured_time(file):
    row = next(row for row in tilescope.survey(file, {"cores": 64}).rows if row.case.op == "round")
    assert row.measured_us == pytest.approx(0.7) and row.estimated_us - row.suggestions[0].microseconds > 0.7
    assert 0 < row.saved_us <= row.lost_us < 5 * 0.7


@pytest.mark.parametrize("time", ["1030.5", "1030,5", "1.030,5", "1,030.5", "1\u00a0030,5"])
def test_a_time_in_any_locale(time):
    assert read(f"op;x;duration (us)\nabs;8;{time}\n")[0].measured_us == 1030.5


def test_utf_8_is_never_taken_for_gbk():
    assert read(f'{PROFILE}\nRoë Gömü-Taçfôdô,Abs,2,1,"""8""",FLOAT\n')[0].id == "Roë Gömü-Taçfôdô"
