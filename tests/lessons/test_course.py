"""Every built-in lesson at every setting, and the claims that its sentences make."""

import math
import re
from pathlib import Path

import pytest

import tilescope
from tilescope.cost import estimate
from tilescope.figures.journey import journey, journey_steps
from tilescope.figures.lessons import every_element
from tilescope.formats import links
from tilescope.lessons import course, transfers
from tilescope.lessons.texts import PLACEHOLDER, fill
from tilescope.schedule.events import Kind

LESSONS = course().lessons
every_lesson = pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
WORKED_ON_PAPER = {
    "memory": "12",
    "cores": "12",
    "tiles": "64",
    "alignment": "672",
    "tails": "16",
    "double-buffering": "24576",
    "more-cores": "16",
    "broadcasting": "3120",
    "tiling-keys": "whole samples, weights reused",
    "cliffs": "12400",
    "sum": "9",
    "long-rows": "16",
    "two-dimensions": "792",
    "masked-tail": "31",  # 735 = 2 * 256 + 223, and 223 = 3 * 64 + 31
    "finding-a-bug": "32",
    "remainder": "48",
    "padded-length": "12",
    "second-buffer": "384",
    "blocks": "16",
    "k-loop": "32768",
    "forgotten-tail": "512",
    "your-operator": "read out of bounds, uninitialised read and wrong output",
}


def at(name, **changes):
    lesson = LESSONS[name]
    return lesson.facts({**lesson.start, **{control: str(value) for control, value in changes.items()}})


def everywhere(name):
    return [LESSONS[name].facts(setting) for setting in LESSONS[name].settings()]


def dots(facts):
    return [trace for trace in every_element(facts.plan, None).data if trace.name == "elements"]


def test_the_course_is_in_parts():
    assert course().problems == []
    assert [*LESSONS] == [*WORKED_ON_PAPER]
    assert [lesson.name for lesson in course().parts()["The basics"]] == [*LESSONS][:5]


@every_lesson
def test_every_setting_works_and_opens_in_explore(lesson):
    assert lesson.problem() is None
    readouts = set()
    for facts in everywhere(lesson.name):
        readouts.add(fill(lesson.readout_for(facts), facts))
        linked = tilescope.plan(*links.from_link(tilescope.link(facts.case, facts.plan.edit)))
        assert linked.to_dict() == facts.plan.to_dict()
    assert len(readouts) >= len(lesson.controls[0].values)


@every_lesson
def test_the_text_is_true_of_every_setting(lesson):
    assert len({fill(lesson.text, facts) for facts in everywhere(lesson.name)}) == 1


@every_lesson
def test_no_number_is_written_by_hand(lesson):
    texts = [lesson.text, lesson.readout, lesson.solved, lesson.question.ask, lesson.question.explain]
    texts += [variant.note + variant.readout for variant in lesson.variants]
    assert re.findall(r"\b\d+", PLACEHOLDER.sub("", " ".join(texts))) == []


@every_lesson
def test_the_answer_is_the_one_worked_out_on_paper(lesson):
    assert lesson.mark(WORKED_ON_PAPER[lesson.name]) and not lesson.mark("7")
    assert lesson.question.at != lesson.start, "the opening picture must not give the answer away"


@every_lesson
def test_legends_are_in_plain_words(lesson):
    if "per_core" in lesson.show:
        for facts in everywhere(lesson.name):
            legend = every_element(facts.plan, facts.marked_error).layout.title.text.partition("<br>")[2]
            assert "_" not in legend


@pytest.mark.parametrize("guess", ["24,576", " 24576 B", "24 KiB", "２４５７６", "24576 bytes", "24576字节"])
def test_a_size_may_be_typed_in_any_usual_way(guess):
    assert LESSONS["double-buffering"].mark(guess)


@pytest.mark.parametrize("guess", ["12 cores", "12 Cores used", "12.0", "12个", "12 个核", "12次"])
def test_a_count_may_name_what_it_counts(guess):
    assert LESSONS["cores"].mark(guess)


@pytest.mark.parametrize(
    "guess", ["", "a dozen", "1.5", "12 or 16", "12 thousand", "12 million cores", "12万", "12个亿"]
)
def test_any_other_words_get_a_message_and_no_mark(guess):
    with pytest.raises(tilescope.Rejected):
        LESSONS["cores"].mark(guess)


def test_the_first_lesson_lists_and_draws_every_transfer():
    for facts in everywhere("memory"):
        caption, rows = transfers.listing(facts.plan)
        assert len(rows) == facts["transfers"] and caption == f"All {len(rows)} transfers of core 0"
        titles = [journey(facts.plan, step).layout.title.text for step in range(journey_steps(facts.plan))]
        assert titles[:3] == [
            "Tile 0: load (transfers 1 and 2)",
            "Tile 0: compute, inside UB",
            "Tile 0: store (transfer 3)",
        ]
        assert titles[-1] == f"Tile {facts['tiles'] - 1}: store (transfer {len(rows)})"


def test_a_table_that_is_cut_says_so():
    caption, rows = transfers.listing(at("double-buffering", tile=512).plan)
    assert (caption, len(rows)) == ("The first 24 of the 48 transfers of core 0", 24)


def test_dots_are_drawn_where_the_text_tells_of_them_and_not_where_they_would_merge():
    assert all(len(dots(facts)[0].x) == facts["elements"] for facts in everywhere("cores"))
    assert not dots(at("tiling-keys", sample="32x2x2"))


def test_the_working_for_a_tiles_length_comes_out():
    for facts in everywhere("tiles"):
        decision = facts.plan.decisions[-1]
        ub, buffers, size = map(int, re.findall(r"\d+", decision.numbers))
        assert ub / buffers / size == facts["tileDataNum"] == int(decision.answer)


def test_for_add_double_buffering_gains_little_and_loses_to_longer_tiles():
    for tile in (512, 1024, 2048):
        assert 0 < at("double-buffering", tile=tile).double_buffering_saves() < 0.15
    double, single = at("double-buffering", buffers=2, tile=1024), at("double-buffering", buffers=1, tile=2048)
    assert double["ub_bytes_used"] == single["ub_bytes_used"]
    assert double["microseconds"] > single["microseconds"]


def test_for_softmax_double_buffering_saves_a_third_or_more():
    facts = at("double-buffering", work="Softmax")
    assert facts.double_buffering_saves() >= 1 / 3 and facts["time"] == facts["double_time"]
    busy = estimate(facts.plan).busy
    assert 2 / 3 < busy["vector"][0] / busy["load"][0] < 3 / 2


def test_more_cores_pay_and_then_stop():
    lesson = LESSONS["more-cores"]
    times = [*lesson.across(lesson.question.at).values()]
    best = times.index(min(times))
    assert times[1] < 0.6 * times[0] and min(times) < times[0] / 4
    assert times[: best + 1] == sorted(times[: best + 1], reverse=True) and times[best] < times[best + 1] <= times[-1]
    short, middle, long = (int(at("more-cores", length=length)["fastest"]) for length in lesson.controls[1].values)
    assert short < middle < long
    assert {facts["limit"] for facts in everywhere("more-cores")} >= {"launch", "memory", "load"}


@pytest.mark.parametrize(
    ("x2", "loads"),
    [("[12,64]", [128, 128, 128]), ("[1,64]", [64, 64]), ("[12,1]", [2, 2, 2]), ("[1]", [])],
)
def test_each_broadcast_loads_what_its_note_says(x2, loads):
    facts = at("broadcasting", x2=x2)
    for core in range(facts.plan.block_dim):
        copies = [copy for copy in facts.plan.schedule.transfers(core) if copy.tensor == "x2"]
        assert [transfers.stop_of(copy) - copy.offset for copy in copies] == loads
        assert [copy.tile for copy in copies] == [*range(len(loads))] and facts["first_core_tiles"] == 3


def test_every_prelu_mode_is_reached_and_has_its_own_note():
    lesson = LESSONS["tiling-keys"]
    notes = {(facts["tiling_key"], lesson.readout_for(facts)) for facts in everywhere(lesson.name)}
    assert {key for key, _ in notes} == {*range(7)} and len({note for _, note in notes}) == len(notes)
    for facts in everywhere(lesson.name):
        if facts["tiling_key"] in (4, 6):
            assert (facts["innerSize"] == 1) == ("resident" in facts["mode"])


@pytest.mark.parametrize("size", ["2x2", "14x14"])
def test_the_cliff_costs_time(size):
    above, below = at("cliffs", channels=32, map=size), at("cliffs", channels=31, map=size)
    assert below["microseconds"] > 2 * above["microseconds"] and below["transfers"] == 2 * below["tiles"]
    assert LESSONS["cliffs"].chart.after_answer
    one_core, many = (at("cliffs", channels=channels, map=size, samples=1) for channels in (32, 31))
    assert one_core["cores_used"] == 1 and one_core["microseconds"] < many["microseconds"]


def test_a_sums_cores_store_one_total_each_and_only_the_workspace_makes_them_wait():
    for facts in everywhere("sum"):
        waits = facts["combine"] == "workspace"
        assert facts.is_sound and facts["share"] * facts["cores_used"] == facts["size"]
        assert facts["stores"] == facts["cores_used"] + waits
        assert facts.plan.schedule.summary.of(Kind.BARRIER).any() == waits


def test_a_row_is_loaded_twice_just_when_it_is_longer_than_the_room():
    room = at("long-rows")["length"]
    for facts in everywhere("long-rows"):
        passes = 2 if facts["width"] > room else 1
        assert facts.is_sound and facts["loaded_bytes"] == passes * facts["tensor_bytes"]
        assert (facts["mode"] == "whole rows") == (passes == 1)


def test_a_rectangle_takes_a_burst_for_each_row_and_column():
    for facts in everywhere("two-dimensions"):
        assert facts.is_sound and (facts["height"], facts["width"]) == (facts["tile_rows"], facts["tile_columns"])
        down, across = math.ceil(24 / facts["height"]), 32 // facts["width"]
        assert facts["bursts"] == 24 * across + 32 * down and (facts["tails"] > 0) == (facts["height"] == 16)


def test_the_last_lessons_finding_names_the_line_of_the_load():
    (error,) = (each for each in at("your-operator", size=1024).report.of("error") if "bounds" in each.name)
    file, line = error.source.split(":")
    assert "core.load(x" in (Path(__file__).parents[2] / "ops" / file).read_text().splitlines()[int(line) - 1]
    assert error.core == 3 and at("your-operator")["verdict"] == "no faults"


def test_a_is_loaded_for_each_column_of_blocks_and_b_for_each_row():
    for facts in everywhere("blocks"):
        assert (facts["loads_of_a"], facts["loads_of_b"]) == (512 // facts["baseN"], 512 // facts["baseM"])
    assert at("blocks", base_m=16, base_n=256)["loaded_bytes"] > at("blocks", base_m=64, base_n=64)["loaded_bytes"]


def test_only_deep_steps_of_a_wide_block_overflow_and_shallow_ones_wait_for_loads():
    assert [tuple(facts.setting.values()) for facts in everywhere("k-loop") if not facts.is_sound] == [("128", "256")]
    full = at("k-loop", base_k=64, base_n=256)
    assert full["l0b_bytes_used"] == full["l0b_bytes"]
    for base_n in (128, 256):
        shallow = estimate(at("k-loop", base_k=16, base_n=base_n).plan)
        assert shallow.busy["Cube"][0] < shallow.microseconds / 2


def test_only_the_width_brings_out_the_bug():
    assert all(facts.is_sound == (facts["width"] == "16") for facts in everywhere("finding-a-bug"))


def test_puzzles_start_broken_and_have_these_cures():
    cures = {"remainder": [("0", "4"), ("32", "3")], "padded-length": [("10",)], "second-buffer": [("32",)]}
    cures["forgotten-tail"] = [("40", "8")]
    assert at("forgotten-tail", columns=40, depth=0).report.faults == ["wrong_output"]
    assert "write_overlap" in at("forgotten-tail", columns=64, depth=8).report.faults
    for name, expected in cures.items():
        assert not at(name).is_sound
        assert [(*facts.setting.values(),) for facts in everywhere(name) if LESSONS[name].is_solved(facts)] == expected
    assert at("second-buffer", tile=16).is_sound
    assert at("second-buffer", tile=32)["ub_bytes_used"] == at("second-buffer")["ub_bytes"]
