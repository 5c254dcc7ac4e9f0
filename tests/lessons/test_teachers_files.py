"""A teacher's own lessons: those written for the first release, and each way in which one can be wrong."""

import re
from pathlib import Path

import pytest

from tilescope.cli import main
from tilescope.lessons import course
from tilescope.lessons.facts import FACTS, SPARE_FACTS
from tilescope.lessons.lesson import VIEWS
from tilescope.lessons.texts import fill

BUILT_IN = [*course().lessons]
RELEASED = Path(__file__).with_name("released")
OWN = (RELEASED / "20-one-more.toml").read_text(encoding="utf-8")
MANUAL = (Path(__file__).parents[2] / "docs" / "lessons.md").read_text(encoding="utf-8")


def own_course(folder, files, language="en"):
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return course(folder, language)


def test_files_of_the_first_release_mean_what_they_did():
    lessons, problems = course(RELEASED)
    assert problems == [] and [*lessons] == [*BUILT_IN, "one-more", "old-puzzle", "old-cliffs"]
    one_more, puzzle, cliffs = (lessons[name] for name in [*lessons][-3:])
    assert [lesson.problem() for lesson in (one_more, puzzle, cliffs)] == [None] * 3
    assert one_more.mark("2") and puzzle.mark("384") and cliffs.mark("1")
    assert [setting["tile"] for setting in puzzle.settings() if puzzle.is_solved(puzzle.facts(setting))] == ["16", "32"]
    assert cliffs.across(cliffs.question.at) == {"16": 16, "31": 31, "32": 1, "64": 1, "72": 40}
    assert course(RELEASED, "zh").lessons["one-more"].text == one_more.text


def test_a_control_may_have_the_name_of_a_newer_fact(tmp_path):
    lessons, problems = own_course(tmp_path, {"mine.toml": OWN.replace("length", "fastest")})
    assert problems == [] and lessons["mine"].facts(lessons["mine"].start)["fastest"] == "1024"


def test_a_folder_adds_lessons_in_the_order_of_their_numbers_and_replaces_others(tmp_path, monkeypatch):
    files = {
        "34-last.toml": OWN,
        "9-first.toml": "\ufeff" + OWN,
        "Tails.toml": OWN,
        "5-fast.toml": 'part = "Speed"\n' + OWN,
    }
    own_course(tmp_path, files)
    monkeypatch.setenv("TILESCOPE_LESSONS", str(tmp_path))
    found = course()
    names = {part: [lesson.name for lesson in lessons] for part, lessons in found.parts().items()}
    assert found.problems == [] and [name for name in found.lessons if name != "fast"] == [*BUILT_IN, "first", "last"]
    assert (names["The basics"][-1], names["Speed"][-1], names["More lessons"]) == ("tails", "fast", ["first", "last"])
    assert found.lessons["tails"].title == "One element more"


def test_a_file_named_glossary_leaves_the_glossary_its_link(tmp_path):
    assert [*own_course(tmp_path, {"glossary.toml": OWN}).lessons] == [*BUILT_IN, "glossary-lesson"]


def test_a_wrong_fact_in_the_explanation_is_told_at_once_with_the_file(tmp_path):
    (problem,) = own_course(tmp_path, {"7-mine.toml": OWN.replace("{first_share}", "{frist_share}")}).problems
    assert problem.startswith("7-mine.toml: ") and "Did you mean first_share?" in problem


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (r"\frac\{x}\{cores}", r"\frac{x}{cores}"),
        (r"\frac\{n}{{cores}}", r"\frac{n}{4}"),
        (r"\{1, 2\} and { x } and {cores}", r"\{1, 2\} and { x } and 4"),
    ],
)
def test_braces_can_be_kept(written, shown):
    assert fill(written, {"cores": 4, "x": "[8]"}) == shown


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('title = "', "title = ", "line 1"),
        ("title =", "titel =", "no key 'titel'"),
        ("title =", "title.fr =", "title must be text"),
        ('answer = "cores_used"\n', "", "needs answer"),
        ('answer = "cores_used"', 'answer = "cores used"', "no fact 'cores used'"),
        ('["tail", "share"]', '"tail"', "terms must be a list"),
        ('"share"]', '"shear"]', "no term 'shear'"),
        ('"decisions"', '"pie"', "'pie'"),
        ("{last_share}", "{last_shar}", "Did you mean last_share?"),
        ("{last_share}", "$2^{k}$", r"write \{k}"),
        ("{last_share}", "{time@size=3}", "no control 'size'"),
        ('"{length}"', '"{size}"', "control's name"),
        ("length = 1025", "length = 7", "`at`"),
        ("2048, 2049", '"many"', "length = many"),
        ('op = "round"', 'op = "rund"', "no operator"),
        ("[[controls]]", "[controls]", "controls must be a list"),
        ("[case]", 'solved = "Yes"\n[edit]\nblock_dim = 9\n[case]', "No setting"),
        ("[case]", '[goal]\nmost = "tiles"\nunmet = "No"\n[case]', "needs solved"),
        ("[case]", 'solved = "Yes"\n[goal]\nunmet = "No"\n[case]', "most or least"),
        ("[case]", 'solved = "Yes"\n[goal]\nleast = "mode"\nunmet = "No"\n[case]', "not a number"),
        ("[case]", '[[variants]]\nwhen = { tils = 1 }\nnote = "One"\n[case]', "Did you mean tiles?"),
        ("[case]", '[[variants]]\nwhen = { tiles = 1 }\ncase = { op = "fill" }\n[case]', "control's name"),
    ],
)
def test_a_wrong_file_is_named_and_hides_no_other(old, new, cause, tmp_path):
    assert old in OWN
    lessons, problems = own_course(tmp_path, {"mine.toml": OWN.replace(old, new)})
    (problem,) = problems or [lessons["mine"].problem()]
    assert problem.startswith("mine.toml: ") and cause in problem and "cliffs" in lessons


def test_the_command_lists_links_and_tells_each_problem_once(tmp_path, capsys):
    own_course(
        tmp_path, {"a.toml": OWN.replace("{first_share}", "{frist_share}"), "b.toml": OWN.replace("2049", '"many"')}
    )
    assert main(["lessons", str(tmp_path)]) == 1
    listed, said = capsys.readouterr()
    assert "/learn?lesson=cliffs" in listed and re.findall(r"\w\.toml", said) == ["a.toml", "b.toml"]


def test_the_manual_lists_every_lesson_fact_and_view():
    assert [name for name in (*BUILT_IN, *FACTS, *SPARE_FACTS, *VIEWS) if f"`{name}`" not in MANUAL] == []
