"""The lessons' lines of Ascend C, compiled and run with each setting's numbers, do what the lesson's plan does.

Each excerpt goes into a frame that supplies the declarations and waits. All are in one kernel, to compile it seldom.
"""

import re
from pathlib import Path
from string import Template

import pytest

import tilescope
from tilescope.lessons import course
from tilescope.schedule.events import Flag, Kind

pytestmark = pytest.mark.cpp
LESSONS = course().lessons
FOLDER = Path(__file__).with_name("excerpts")
WAIT = "PipeBarrier<PIPE_ALL>();"


def statements(code):
    return [line for line in re.sub(r" *//.*", "", code).splitlines() if line]


def with_waits(lines):
    return "\n".join(line + WAIT if line.endswith(";") else line for line in lines)


def memory(lines, facts):
    return f"Reserve({facts['tileDataNum']}); Allocate(); {with_waits(lines)}"


def cores(lines, facts):
    return (
        f"{with_waits(lines)} Reserve({facts['tileDataNum']}, {facts['buffers']}); Allocate(); AddTile(start, share);"
    )


def buffers(lines, facts):
    share, tile = facts["first_share"], facts["tileDataNum"]
    body = f"AddTile(GetBlockIdx() * {share} + at, Least({tile}, {share} - at));"
    return f"{with_waits(lines)} Allocate(); for (int at = 0; at < {share}; at += {tile}) {body}"


def tails(lines, facts):
    *before, count = lines
    big = f"Least(GetBlockIdx(), {facts['tailBlockNum']})"
    start = f"GetBlockIdx() * {facts['smallCoreDataNum']} + {big} * {facts['block_elements']}"
    loop = f"for (int tile = 0; tile < tiles; ++tile) {{ {count} AddTile({start} + tile * {facts['tile']}, count); }}"
    return f"{with_waits(before)} Reserve({facts['tile']}); Allocate(); {loop}"


def alignment(lines, facts):
    return f"Reserve({facts['tileDataNum']}); Allocate(); if (GetBlockIdx() == 0) {{ {with_waits(lines)} }}"


def on_x(lines, facts):
    return f"Reserve(512); Allocate(); auto &xGm = x1Gm; auto &xUb = x1Ub, &totalUb = yUb; {with_waits(lines)}"


WHOLE_KERNELS = {"memory": memory, "cores": cores, "tiles": buffers, "tails": tails, "double-buffering": buffers}
FRAMES = WHOLE_KERNELS | {"alignment": alignment, "sum": on_x, "two-dimensions": on_x}
ON_THE_HOST = "more-cores"
IN_REGISTERS = "masked-tail"  # tests/cpp/test_registers.py runs its code


def settings_with_code(name):
    lesson = LESSONS[name]
    return [facts for facts in map(lesson.facts, lesson.settings()) if lesson.code_for(facts)]


@pytest.fixture(scope="module")
def excerpts(tmp_path_factory):
    """The operator's folder, and the number by which it picks each excerpt."""
    numbers, branches = {}, {"kernel": [], "host": []}
    for name in (*FRAMES, ON_THE_HOST):
        for facts in settings_with_code(name):
            number = numbers[name, *facts.setting.values()] = len(numbers)
            lines = statements(LESSONS[name].code_for(facts))
            if name == ON_THE_HOST:
                branches["host"].append(f"if (which == {number}) {{ {''.join(lines)} }}")
            else:
                branches["kernel"].append(f"if (which == {number}) {{ {FRAMES[name](lines, facts)} }}")
    folder = tmp_path_factory.mktemp("excerpts")
    for side, lines in branches.items():
        (folder / f"op_{side}").mkdir()
        source = Template((FOLDER / f"{side}.cpp.in").read_text()).substitute(excerpts="\n".join(lines))
        (folder / f"op_{side}" / "excerpts.cpp").write_text(source)
    return folder, numbers


@pytest.fixture
def compiled_plan(excerpts):
    folder, numbers = excerpts
    tilescope.load_operators(folder)

    def plan(name, facts):
        blocks = 0 if name == ON_THE_HOST else facts.plan.block_dim
        attrs = {"which": numbers[name, *facts.setting.values()], "blocks": blocks}
        shape = next(iter(facts.case.inputs.values()))
        case = {"op": "excerpts", "inputs": {"x1": shape, "x2": shape}, "attrs": attrs}
        return tilescope.plan(case | {"dtype": facts["dtype"], "cores": facts["cores"]})

    return plan


def copies(plan, core):
    return [copy.as_record() for copy in plan.schedule.transfers(core)]


def in_bytes(plan, core):
    """A C++ kernel's workspace has no dtype."""
    sizes = {name: tensor.itemsize for name, tensor in plan.schedule.tensors.items()}
    return [(kind, name, at * sizes[name], n * sizes[name]) for kind, name, at, _, n, _ in copies(plan, core)]


def test_every_basic_lesson_has_code_and_all_code_is_tested():
    with_code = {name for name in LESSONS if settings_with_code(name)}
    assert (
        {lesson.name for lesson in course().parts()["The basics"]} <= with_code == {*FRAMES, ON_THE_HOST, IN_REGISTERS}
    )


@pytest.mark.parametrize("name", WHOLE_KERNELS)
def test_the_lines_make_the_plans_transfers_in_the_plans_ub(name, compiled_plan):
    for facts in settings_with_code(name):
        plan = compiled_plan(name, facts)
        for core in range(plan.block_dim):
            assert copies(plan, core) == copies(facts.plan, core), facts.setting
        assert plan.stats.ub_bytes_used == facts["ub_bytes_used"]
        data = tilescope.run(facts.plan).inputs
        run = tilescope.run(plan, data=data)
        assert run.faults == [] and (run.output == data["x1"] + data["x2"]).all()


def test_data_copy_is_the_plans_last_store_and_data_copy_pad_ends_with_the_tensor(compiled_plan):
    for facts in settings_with_code("alignment"):
        whole, exact = copies(compiled_plan("alignment", facts), 0)
        assert whole == copies(facts.plan, facts.plan.block_dim - 1)[-1]
        assert exact[:4] == whole[:4] and exact[2] + exact[4] == facts["elements"]
        assert whole[4] - exact[4] == facts["past_the_end"]


def test_the_totals_meet_as_in_the_plan(compiled_plan):
    for facts in settings_with_code("sum"):
        plan, through_workspace = compiled_plan("sum", facts), facts["combine"] == "workspace"
        left_out = {"x", "y"} if through_workspace else {"x"}
        for core in range(plan.block_dim):
            assert in_bytes(plan, core) == [copy for copy in in_bytes(facts.plan, core) if copy[1] not in left_out]
        events = plan.schedule.summary
        assert events.of(Kind.BARRIER).any() == through_workspace != events.flagged(Flag.ATOMIC).any()


def test_the_rectangle_is_the_plans_first_load(compiled_plan):
    for facts in settings_with_code("two-dimensions"):
        (load,) = copies(compiled_plan("two-dimensions", facts), 0)
        assert load[2:] == copies(facts.plan, 0)[0][2:]


def test_the_hosts_line_sets_the_plans_cores(compiled_plan):
    for facts in settings_with_code(ON_THE_HOST):
        assert compiled_plan(ON_THE_HOST, facts).block_dim == facts.plan.block_dim
