"""The Chinese course has the same facts and questions as the English one."""

import re
from dataclasses import replace

import pytest

from tilescope.base.translation import speaking, tr
from tilescope.figures.journey import journey
from tilescope.lessons import course, glossary, transfers
from tilescope.lessons.texts import PLACEHOLDER

ENGLISH, CHINESE = course().lessons, course(language="zh").lessons
HAN = re.compile("[\u4e00-\u9fff]")
every_lesson = pytest.mark.parametrize("name", ENGLISH)


def texts_of(lesson):
    texts = [lesson.title, lesson.text, lesson.readout, lesson.afterword, lesson.solved]
    texts += [lesson.question.ask, lesson.question.explain, lesson.goal.unmet if lesson.goal else ""]
    texts += [control.label for control in lesson.controls]
    return texts + [text for variant in lesson.variants for text in (variant.note, variant.readout)]


def without_comments(code):
    return re.sub("//.*", "", code)


def in_chinese(text):
    with speaking("zh"):
        return tr(str(text))


@every_lesson
def test_each_text_is_translated_and_quotes_the_same_facts_and_code(name):
    for english, chinese in zip(texts_of(ENGLISH[name]), texts_of(CHINESE[name]), strict=True):
        assert bool(HAN.search(chinese)) == bool(english)
        assert {*PLACEHOLDER.findall(english)} == {*PLACEHOLDER.findall(chinese)}
        assert re.findall("`+([^`]+)`+", english) == re.findall("`+([^`]+)`+", chinese)
        assert re.findall(r"\d+", english) == re.findall(r"\d+", chinese) or {*re.findall(r"\d+", chinese)} <= {
            "1",
            "2",
        }
    assert HAN.search(in_chinese(ENGLISH[name].part))


@every_lesson
def test_the_question_the_cases_and_the_ascend_c_are_the_same(name):
    english, chinese = ENGLISH[name], CHINESE[name]
    assert replace(english.question, ask="", explain="") == replace(chinese.question, ask="", explain="")
    assert [*english.settings()] == [*chinese.settings()] and chinese.problem() is None
    for setting in english.settings():
        facts = english.facts(setting)
        assert chinese.facts(setting).plan.to_dict() == facts.plan.to_dict()
        assert without_comments(english.code_for(facts)) == without_comments(chinese.code_for(facts))


@every_lesson
def test_facts_and_tables_are_translated_with_their_numbers(name):
    lesson, said = CHINESE[name], set()
    for facts in map(lesson.facts, lesson.settings()):
        said |= {str(facts[fact]) for fact in PLACEHOLDER.findall(lesson.readout_for(facts))}
        if "decisions" in lesson.show:
            said |= {text for each in facts.plan.decisions for text in (each.question, each.numbers, each.answer)}
        if "transfers" in lesson.show:
            with speaking("zh"):
                caption, rows = transfers.listing(facts.plan)
            cells = [caption, *(text for row in rows for item in row.items() for text in item)]
            assert not re.search("[a-z]{3}", " ".join(map(in_chinese, cells)).replace("workspace", ""))
    for english in said:
        if re.search("[a-z]{2} | [a-z]{2}", english):
            assert HAN.search(in_chinese(english)), english
        assert {*re.findall(r"\d+", english)} - {"32"} <= {*re.findall(r"\d+", in_chinese(english))}


def test_a_figure_is_drawn_in_the_present_language():
    lesson = CHINESE["memory"]
    with speaking("zh"):
        layout = journey(lesson.facts(lesson.start).plan, 3).layout
    assert layout.title.text == "分块 1：搬入（第 4、5 次搬运）"
    assert "<b>核 0 的 UB：192 B</b>" in [note.text for note in layout.annotations]


def test_the_glossary_is_in_both_languages_with_the_guides_terms():
    for english, chinese in zip(glossary.entries(), glossary.entries("zh"), strict=True):
        assert HAN.search(chinese.meaning) and chinese.meaning != english.meaning
    assert {"TilingKey", "Tiling参数", "切分策略", "整核", "尾核", "尾块"} <= {
        entry.chinese for entry in glossary.entries()
    }
    assert "尾块" in glossary.term("Tail") and "分核" in glossary.term("splitting over cores")
