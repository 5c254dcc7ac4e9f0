"""The Learn page's links, old and new."""

from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from streamlit.testing.v1 import AppTest

from tilescope.lessons import course

LESSONS = course().lessons
RELEASED_LINKS = {
    "lesson=memory&set.length=64&quiz.guess=12": "Transfers: **12**",
    "lesson=tiles&set.ub_bytes=384&set.dtype=float16&quiz.guess=64": "**64** elements",
    "lesson=double-buffering&set.buffers=2&set.tile=1024&quiz.guess=24+KiB": "**24,576 B**",
    "lesson=broadcasting&set.x2=[12,1]&quiz.guess=3120": "**3,120 B**",
    "lesson=tiling-keys&set.sample=32x2x2&set.samples=2&quiz.guess=whole+samples,+weights+reused": "key **4**",
    "lesson=cliffs&set.channels=64&set.map=14x14": "64,14,14",
    "lesson=remainder&set.tail=32&set.count=3": "store **192**",
}


def opened(params):
    page = AppTest.from_string("import app; app.show('learn')", default_timeout=60)
    page.query_params.update(params)
    page.run()
    assert not page.exception and not [error for error in page.error if not error.value.startswith("**")]
    return page


@pytest.mark.parametrize(("language", "right"), [("en", "**Right"), ("zh", "**答对了")])
@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_a_link_brings_back_the_lesson_its_controls_and_the_prediction(lesson, language, right):
    at = lesson.question.at
    params = {"lesson": lesson.name, "lang": language, "quiz.guess": str(lesson.facts(at)[lesson.question.answer])}
    page = opened(params | {f"set.{name}": at[name] for name in at})
    assert not page.warning and page.success[0].value.startswith(right)
    assert [control.value for control in page.segmented_control] == [*at.values()]


@pytest.mark.parametrize(("link", "shown"), RELEASED_LINKS.items())
def test_links_of_the_first_release_keep_their_controls(link, shown):
    page = opened(dict(parse_qsl(link)))
    assert not page.warning and any(shown in text.value for text in page.markdown)


def test_a_puzzle_says_when_a_sound_plan_misses_its_goal():
    page = opened({"lesson": "second-buffer", "set.tile": "16"})
    assert not page.success and page.info[0].value.startswith("**Not yet.**")


@pytest.mark.parametrize(("language", "says"), [("en", "model-written"), ("zh", "由模型撰写")])
def test_the_glossary_says_who_wrote_it(language, says):
    page = opened({"lesson": "glossary", "lang": language})
    assert page.table and any(says in caption.value for caption in page.caption)


def test_a_teachers_mistake_is_shown_with_its_file_and_the_glossary_stays(tmp_path, monkeypatch):
    lesson = (Path(__file__).with_name("released") / "20-one-more.toml").read_text(encoding="utf-8")
    (tmp_path / "glossary.toml").write_text(lesson.replace("{first_share}", "{frist}"), encoding="utf-8")
    monkeypatch.setenv("TILESCOPE_LESSONS", str(tmp_path))
    page = opened({"lesson": "glossary"})
    assert page.subheader[0].value == "Glossary" and "glossary.toml: " in page.warning[0].value
    assert opened({"lesson": "glossary-lesson"}).subheader[0].value.endswith("One element more")
