"""Constants are found in the text, set in the build alone, and kept by links and records."""

import pytest

import tilescope
from tests.cpp_operators import COPY, probe
from tilescope.base.errors import BadInput
from tilescope.cli import main
from tilescope.cpp.build.constants import constants_in, with_values
from tilescope.formats import links

SOURCE = """// constexpr int IN_A_COMMENT = 1;
#define BLOCKS (4 * 2)  // 注释
#define WIDE 0x10UL
#define NO_NUMBER BLOCKS
#define CALLED(x) 3
#ifndef GIVEN
#define GIVEN 5
#endif
constexpr int32_t TILE = 1 << 7, DOWN = -7 / 2, DERIVED = TILE * 2;
static const uint8_t SMALL{010};
inline constexpr auto SPLIT = 1'000 *
    2;
constexpr float REAL = 2;
int changing = 4;
void f(const int given = 3, int other = 4);
template <const int N = 4> struct S { static constexpr size_t const INNER = 9; };
void g() { const unsigned long twice = 1; }
void h() { const unsigned long twice = 2; const char* text = "const int quoted = 1;"; }
"""


@pytest.fixture
def constants(tmp_path):
    (tmp_path / "a.cpp").write_bytes(SOURCE.encode("gbk"))
    return constants_in([tmp_path / "a.cpp"], tmp_path, ["GIVEN=6"])


def test_they_are_found_with_their_values_and_lines(constants):
    assert {one.name: (one.value, one.source) for one in constants.settable} == {
        "BLOCKS": (8, "a.cpp:2"),
        "WIDE": (16, "a.cpp:3"),
        "TILE": (128, "a.cpp:9"),
        "DOWN": (-3, "a.cpp:9"),
        "SMALL": (8, "a.cpp:10"),
        "SPLIT": (2000, "a.cpp:11"),
        "INNER": (9, "a.cpp:16"),
    }
    assert constants["WIDE"].definitions[0].with_value(3) == "#define WIDE 3UL"


def test_a_new_value_moves_no_line_and_spoils_no_byte(constants, tmp_path):
    (text,) = with_values(constants, {"BLOCKS": 3, "TILE": 64, "DOWN": -1, "SPLIT": 5}, tmp_path).values()
    changed = SOURCE.replace("(4 * 2)", "3").replace("1 << 7", "64").replace("-7 / 2", "(-1)")
    assert text.encode(errors="surrogateescape") == changed.replace("1'000 *\n    2", "5\n").encode("gbk")


def test_they_are_read_as_people_type_them(constants):
    assert constants.read({" tile ": "2^6", "BLOCKS": 8}, "It") == {"TILE": 64}


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"TILES": 1}, "Did you mean TILE"),
        ({"TILE": "1; int x"}, "TILE: "),
        ({"TILE": 1.5}, "TILE: "),
        ({"SMALL": 256}, "does not fit its type at a.cpp:10"),
        ({"twice": 3}, "it is 1 at a.cpp:17 and 2 at a.cpp:18"),
        (["TILE"], "map names"),
    ],
)
def test_only_an_integer_that_fits_is_taken(constants, given, said):
    with pytest.raises(BadInput, match=said):
        constants.read(given, "It")


def test_an_operator_in_python_has_none():
    with pytest.raises(BadInput, match="no constant"):
        tilescope.Case("round", inputs={"x": [8]}, constants={"TILE": 1})


@pytest.mark.cpp
def test_an_operators_folder_is_built_with_them_on_both_sides(tmp_path, capsys):
    folder = probe(
        tmp_path,
        before="constexpr int SHORT = 0;",
        body="context->GetTilingData<Data>()->total = total - optiling::SHORT; context->SetBlockDim(1);",
        kernel="constexpr int SHORT = 0;\n" + COPY.replace("data.total", "data.total - SHORT"),
    )
    before = {file: file.read_bytes() for file in folder.rglob("*.*")}
    tilescope.load_operators(folder)
    case = tilescope.Case("probe", inputs={"x": [100]}, constants={"SHORT": 3})
    run = tilescope.run(case)
    gap = next(finding for finding in run.findings if finding.name == "unwritten_output")
    assert (run.plan.tiling["total"], gap.amount, gap.source) == (97, 6, "op_kernel/probe.cpp:7")
    assert "set:SHORT=3" in tilescope.link(case) and links.from_link(tilescope.link(case))[0] == case
    assert case.to_dict()["constants"] == {"SHORT": 3} and tilescope.Case.from_dict(case.to_dict()) == case
    assert "constants" not in case.replace(constants={"SHORT": 0}).to_dict()

    swept = tilescope.sweep(case, {"short": "0,3"})
    assert not swept.points[0].faults and "unwritten_output" in swept.points[1].faults
    assert main(["run", "probe", "100", "--set", "SHORT=3"]) == 1 and main(["run", "probe", "100"]) == 0
    assert "SHORT=3" in capsys.readouterr().out
    assert before == {file: file.read_bytes() for file in folder.rglob("*.*")}
