"""A file of cases as a table: folded, ordered, and with its gaps."""

import csv
import io
import json

import pytest

import tilescope
from tilescope.cli import main
from tilescope.formats.tables import to_csv, to_jsonl
from tilescope.search.survey.surveying import survey

FILE = b"""id,op,dtype,x,format,output_size,soc,edit
=fine,prelu,float32,"2,3,10"
again,PReLU,fp32,2x3x10
huge,abs,,2^40
one core,upsample_nearest,,"128,4,1024",,8,910B4
refused,prelu,int8,"2,3"
typo,abs,,lots
halved,upsample_nearest,,"1,3,32,32",NCHW,"16,16"
gap,round,,4096,,,,ubTailOfTailBlock:100
,conv2d,,8
,conv2d,,9
"""


@pytest.fixture(scope="module")
def found():
    return survey(FILE)


def test_repeats_fold_and_the_worst_come_first(found):
    table = found.table()
    assert [line["status"] for line in table] == [*["error"] * 2, *["rejected"] * 2, "warning", "ok", "unchecked"]
    assert found.rows[4].lost_us > found.rows[5].lost_us
    by_id = {line["id"]: line for line in table}
    assert (by_id["=fine"]["rows"], by_id["=fine"]["verdict"]) == (2, "no faults")
    assert "wrong output" in by_id["halved"]["verdict"] and "unwritten output" in by_id["gap"]["verdict"]
    assert (by_id["one core"]["cores used"], by_id["one core"]["cores"]) == (1, 40)
    assert "idle cores" in by_id["one core"]["findings"]
    assert by_id["huge"]["verdict"] == "addresses correct, values not checked"
    assert [group.ids for group in found.skipped] == [["row 9", "row 10"]]
    assert found.summary.startswith("10 rows: 7 distinct cases (2 with errors, 2 rejected")


def test_the_suggested_cases_close_every_gap(found):
    assert sum(missing.case.op == "prelu" for missing in found.unreached) in (5, 6)
    assert all(tilescope.plan(case).mode == mode for mode, case in found.unreached)
    added = "".join(json.dumps(case.to_dict()) + "\n" for _, case in found.unreached)
    assert survey((to_jsonl(found.records()) + added).encode(), simulate_up_to=0).unreached == []


def test_downloaded_cases_load_again(found):
    def identities(surveyed):
        return {row.entries[0].id: (row.case, row.edit, row.status) for row in surveyed.rows if row.case}

    assert identities(survey(to_jsonl(found.records()).encode())) == identities(found)


def test_a_profile_shows_measured_blocks_beside_planned_ones():
    rows = [f'relu{n},Relu,{us},{blocks},"""32,4096""",FLOAT' for n, (us, blocks) in enumerate([(2, 48), (4, 40)])]
    found = survey("\n".join(["Name,Type,Duration(us),Block Dim,Input Shapes,Input Data Types", *rows]).encode())
    (line,) = found.table()
    assert (line["rows"], line["blocks"], line["measured blocks"], line["measured µs"]) == (2, 64, "40, 48", 3)
    assert found.measured and line["estimated µs"] > 0


def test_a_case_past_the_limit_of_checking_keeps_its_plan():
    (row,) = survey(b"op,x\nabs,2^57\n").rows
    assert (row.status, row.mode, row.report) == ("unchecked", "flat split", None)


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers():
    text = to_csv([{"=a": "=1+1", "b": -3}, {"b": " @x", "c": "-5"}, {"c": 'x,"y"\n'}])
    cells = [["'=a", "b", "c"], ["'=1+1", "-3", ""], ["", "' @x", "'-5"], ["", "", 'x,"y"\n']]
    assert list(csv.reader(io.StringIO(text))) == cells


def test_command(tmp_path, capsys):
    path = tmp_path / "cases.csv"
    path.write_bytes(FILE)
    assert main(["cases", str(path)]) == 1
    assert "Modes never reached" in capsys.readouterr().out
    path.write_text("op,x\nprelu,1x64x14x14\nconv2d,8\n")
    assert main(["cases", str(path), "--json", "--cores", "8"]) == 0
    first, skipped, *unreached = map(json.loads, capsys.readouterr().out.splitlines())
    assert (first["case"]["cores"], skipped["status"], len(unreached)) == (8, "skipped", 6)
    assert main(["cases", str(path), "--csv"]) == 0
    assert capsys.readouterr().out.startswith("status,id,case,mode")
    assert main(["cases", str(tmp_path / "missing.csv")]) == 2


def test_cases_rank_by_time_lost_over_all_launches():
    rows = b"name,op,shape,count\nlarge,abs,2^22,1\nrare,abs,65536,2\noften,abs,32768,100\noften too,abs,32768,\n"
    found = survey(rows)
    assert [(row.ids, row.launches) for row in found.rows] == [
        (["often", "often too"], 101),
        (["rare"], 2),
        (["large"], 1),
    ]
    assert [bool(row.suggestions) for row in found.rows] == [True, True, False]
    assert found.savings.startswith("Suggestions for 2 cases would save")


def test_a_large_loss_ranks_above_a_small_one_with_a_warning():
    found = survey(b"op,x,x2\nprelu,1x512x7x7\nadd,32x2048x2048,2048x2048\n")
    assert [row.status for row in found.rows] == ["unchecked", "warning"] and "another layout" in found.savings


def test_filters_and_order(found):
    assert [row.ids for row in found.only(["error"], ["round"]).rows] == [["gap"]]
    assert [row.ids for row in found.only(findings=["idle_cores"]).rows] == [["one core"]]
    assert found.ordered("launches", descending=True).rows[0].ids == ["=fine", "again"]
    assert [row.status for row in found.ordered("estimated µs").rows[-2:]] == ["rejected"] * 2


def test_the_table_keeps_the_chip_and_the_what_if():
    (line,) = survey(b"op,x\nround,8\n", {"soc": "910B4"}).table()
    assert line["chip"] == "910B4" and "910B4 does not run it" in line["what-if"]
