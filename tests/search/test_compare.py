import json

import pytest

import tilescope
from tilescope import Case, Rejected
from tilescope.cli import main
from tilescope.figures.pairs import per_tile_alike

EVEN, ODD = (Case("round", inputs={"x": [n]}) for n in (65536, 65537))


def test_one_more_element():
    compared = tilescope.compare(EVEN, ODD.to_dict())
    assert compared.given == [("x", "65536", "65537")]
    assert ("blockFormer", 1024, 1536) in compared.fields and "coreNum" not in [field.name for field in compared.fields]
    assert ("cores_used", 64, 43) in compared.figures and ("idle_cores", None, "note") in compared.findings
    number, one, other = compared.parting
    assert (one.answer, other.answer) == ("1,024", "1,536") and one == compared.a.decisions[number - 1]
    assert {
        "part": "figure",
        "name": "cores used",
        "A": "64",
        "B": "43",
        "change": "down 33%, worse",
    } in compared.rows()


def test_a_case_equals_itself_even_with_nan():
    case = Case("fill", attrs={"dims": [8], "value": "nan"})
    compared = tilescope.compare(case, case)
    assert compared.rows() == [] and compared.summary == "The two cases are the same."


def test_an_edit_changes_no_decision():
    compared = tilescope.compare(ODD, tilescope.plan(ODD, {"ubTailOfTailBlock": 100}))
    assert compared.parting is None and compared.fields == [("ubTailOfTailBlock", 1025, 100)]
    assert compared.has_error and compared.verdicts[0] == "no faults" and "unwritten output" in compared.verdicts[1]


def test_other_operators_and_sizes_past_the_limit():
    compared = tilescope.compare(Case("prelu", inputs={"x": [2, 3, 10]}), Case("round", inputs={"x": [2**57]}))
    assert compared.parting.number == 1 and ("dim0", None, 2**57) in compared.fields
    assert compared.verdicts[1].startswith("not checked") and compared.rows()


def test_a_refusal_names_its_side():
    with pytest.raises(Rejected, match=r"^Case B: Round does not take int8"):
        tilescope.compare(EVEN, EVEN.replace(dtype="int8"))


def test_heatmaps_share_their_scales():
    plans = [tilescope.plan(EVEN.replace(cores=8)), tilescope.plan(Case("round", inputs={"x": [5_000_000]}))]
    one, other = per_tile_alike(plans)
    assert (one.layout.xaxis.range, one.layout.yaxis.range) == (other.layout.xaxis.range, other.layout.yaxis.range)
    assert [colour for _, colour in one.data[0].colorscale] == [colour for _, colour in other.data[0].colorscale[:8]]


def test_the_command(capsys):
    def given(*arguments):
        assert main(["compare", *arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)["given"]

    changed = given("prelu", "8,64,56", "--with", "X=8x31x56", "--with", "chip=910b3")
    assert {name: b for name, (_, b) in changed.items()} == {
        "x": "8,31,56",
        "weight": "31",
        "cores": "40",
        "soc": "910B3",
    }
    assert given(tilescope.link(EVEN), "--with", tilescope.link(ODD)) == {"x": ["65536", "65537"]}
    assert main(["compare", "round", "65537", "--with", "edit=ubTailOfTailBlock:100"]) == 1
    assert "unwritten_output" in capsys.readouterr().out
    assert main(["compare", "round", "8", "--with", "x=0"]) == 1
    for wrong in ([], ["--with", "y=1"], ["--with", "x"], ["--with", "x=eight"]):
        assert main(["compare", "round", "8", *wrong]) == 2


def test_different_questions_are_told_apart():
    summary = tilescope.compare(Case("prelu", inputs={"x": [8, 3]}), EVEN).summary
    assert "A asks “How many cores may be used?” (40); B asks “" in summary
