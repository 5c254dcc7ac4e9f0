"""Every lesson at every setting, a teacher's own files, and the glossary."""

import re
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

import tilescope
from tilescope.cli import main
from tilescope.figures.lessons import every_element
from tilescope.formats import links
from tilescope.lessons import course, glossary
from tilescope.lessons.facts import FACTS
from tilescope.lessons.lesson import PLACEHOLDER, VIEWS, fill

LESSONS = course().lessons
MANUAL = (Path(__file__).parents[2] / "docs" / "lessons.md").read_text(encoding="utf-8")
OWN = re.search(r"```toml.*?\n(.*?)```", MANUAL, re.DOTALL)[1]
every_lesson = pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)


def test_there_are_ten_lessons_and_then_three_puzzles():
    assert course().problems == []
    assert [bool(lesson.solved) for lesson in LESSONS.values()] == [False] * 10 + [True] * 3


@every_lesson
def test_every_setting_works_and_opens_in_explore(lesson):
    assert lesson.problem() is None
    readouts = set()
    for setting in lesson.settings():
        facts = lesson.facts(setting)
        readouts.add(fill(lesson.readout, facts))
        assert facts["elements"] <= 2**14 and facts.first_transfers()
        assert every_element(facts.plan, None).data
        linked = tilescope.plan(*links.from_link(tilescope.link(facts.case, facts.plan.edit)))
        assert linked.to_dict() == facts.plan.to_dict()
    assert len(readouts) >= len(lesson.controls[0].values)


@every_lesson
def test_a_link_brings_back_the_lesson_its_controls_and_the_prediction(lesson):
    page, at = AppTest.from_string("import app; app.show('learn')", default_timeout=60), lesson.question.at
    answer = str(lesson.facts(at)[lesson.question.answer])
    page.query_params.update({"lesson": lesson.name, "quiz.guess": answer} | {f"set.{name}": at[name] for name in at})
    page.run()
    assert not page.exception and not page.warning and page.success[0].value.startswith("**Right")
    assert [control.value for control in page.segmented_control] == list(at.values())


@every_lesson
def test_no_number_is_written_by_hand(lesson):
    texts = (lesson.text, lesson.readout, lesson.solved, lesson.question.ask, lesson.question.explain)
    assert re.findall(r"\b\d+", PLACEHOLDER.sub("", " ".join(texts))) == []


def test_the_answers_are_those_worked_out_on_paper():
    answers = ["12", "12", "64", "672", "16", "24576", "3120", "whole samples, weights reused", "1", "32"]
    for lesson, answer in zip(LESSONS.values(), [*answers, "48", "12", "384"], strict=True):
        assert lesson.mark(answer) and not lesson.mark("7"), lesson.name
        assert lesson.question.at != lesson.start, "the opening picture must not give the answer away"


def test_a_guess_may_be_typed_in_any_usual_way():
    assert all(LESSONS["double-buffering"].mark(guess) for guess in ("24,576", " 24576 B", "24 KiB", "２４５７６"))
    assert all(LESSONS["cores"].mark(guess) for guess in ("12 cores", "12.0", "12个"))
    for guess in ("", "a dozen", "1.5", "12 or 16"):
        with pytest.raises(tilescope.Rejected):
            LESSONS["cores"].mark(guess)


def test_puzzles_start_broken_and_have_these_cures():
    cures = {"remainder": [("0", "4"), ("32", "3")], "padded-length": [("10",)], "second-buffer": [("16",), ("32",)]}
    for name, expected in cures.items():
        lesson = LESSONS[name]
        assert not lesson.facts(lesson.start).is_sound
        assert [tuple(setting.values()) for setting in lesson.settings() if lesson.facts(setting).is_sound] == expected


def test_the_prelu_lessons_reach_every_mode_and_the_one_core_cliff():
    keys, cliffs = LESSONS["tiling-keys"], LESSONS["cliffs"]
    assert {keys.facts(setting)["tiling_key"] for setting in keys.settings()} == set(range(7))
    assert str(cliffs.facts(cliffs.question.at).case) == "PReLU float16 x=[1,64,14,14] weight=[64]"
    assert cliffs.across(cliffs.question.at) == {"16": 16, "31": 31, "32": 1, "64": 1, "72": 40}


def test_a_teachers_folder_adds_and_replaces_lessons(tmp_path, monkeypatch):
    (tmp_path / "20-one-more.toml").write_text("\ufeff" + OWN, encoding="utf-8")
    (tmp_path / "Tails.toml").write_text(OWN, encoding="utf-8")
    monkeypatch.setenv("TILESCOPE_LESSONS", str(tmp_path))
    lessons, problems = course()
    assert problems == [] and list(lessons) == [*LESSONS, "one-more"]
    assert lessons["tails"].title == "One element more" and lessons["one-more"].mark("2")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('title = "', "title = ", "line 1"),
        ("title =", "titel =", "no key 'titel'"),
        ('answer = "cores_used"\n', "", "needs answer"),
        ('["tail", "share"]', '"tail"', "terms must be a list"),
        ('"share"]', '"shear"]', "no term 'shear'"),
        ('"decisions"', '"pie"', "'pie'"),
        ("{last_share}", "{last_shar}", "Did you mean last_share?"),
        ('"{length}"', '"{size}"', "control's name"),
        ("length = 1025", "length = 7", "`at`"),
        ("2048, 2049", '"many"', "length = many"),
        ('op = "round"', 'op = "rund"', "no operator"),
        ("[[controls]]", "[controls]", "controls must be a list"),
        ("[case]", 'solved = "Yes"\n[edit]\nblock_dim = 9\n[case]', "No setting"),
    ],
)
def test_a_wrong_file_is_named_and_hides_no_other(old, new, cause, tmp_path, capsys):
    assert old in OWN
    (tmp_path / "mine.toml").write_text(OWN.replace(old, new), encoding="utf-8")
    assert main(["lessons", str(tmp_path)]) == 1
    listed, said = capsys.readouterr()
    assert "mine" in said and cause in said and "/learn?lesson=cliffs" in listed


def test_the_manual_lists_every_lesson_fact_and_view():
    assert [name for name in (*LESSONS, *FACTS, *VIEWS) if f"`{name}`" not in MANUAL] == []


def test_every_term_has_its_chinese():
    assert all(re.search("[\u4e00-\u9fff]", glossary.term(entry.name)) for entry in glossary.entries())
    assert "尾块" in glossary.term("Tail") and "尾核" in glossary.term("tail core")
    assert "分核" in glossary.term("splitting over cores")
