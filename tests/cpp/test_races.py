"""Races are judged by one happens-before relation: between pipes, between cores and through GM."""

import random
from itertools import combinations
from pathlib import Path

import pytest
import scripted_kernel
from cpp_operators import errors
from scripted_kernel import CORES, ELEMENTS, MTE2, MTE3, WORKSPACE, S, Step, V, X, Y, plan_of

import tilescope
from tilescope.model import registry

pytestmark = pytest.mark.cpp
SHARE = ELEMENTS // CORES


@pytest.fixture(scope="module", autouse=True)
def scripted(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(registry, "_own", {})
        scripted_kernel.load(tmp_path_factory.mktemp("scripted"))
        yield


@pytest.mark.parametrize("form", range(1, 6))
def test_a_relay_through_the_workspace(form):
    tilescope.load_operators(Path(__file__).with_name("races") / "relay", defines=[f"FORM={form}"])
    run = tilescope.run({"op": "relay", "inputs": {"x": [64]}})
    assert list(errors(run)) == ["missing_sync"] * (form > 1)
    if form > 1:
        race, line = errors(run)["missing_sync"], {2: 38, 3: 42, 4: 47, 5: 55}[form]
        assert (race.source, race.callers) == ("op_kernel/relay.cpp:7", [f"op_kernel/relay.cpp:{line}"])


def flag(core, source, target, event=0):
    return [Step(core, "set", source, target, event), Step(core, "wait", source, target, event)]


def doubled(core, source, target, at, n):
    """A load, the work and a store, with the two waits that they need."""
    load, store = Step(core, "load", 0, source, at, n), Step(core, "store", 1, target, at, n)
    return [load, *flag(core, MTE2, V), Step(core, "double", 1, 0, n=n), *flag(core, V, MTE3), store]


def moved(core, source, target, at, n):
    return [Step(core, "load", 2, source, at, n), *flag(core, MTE2, MTE3), Step(core, "store", 2, target, at, n)]


def pipeline(cut):
    """Two tiles on each core, through the same buffers."""
    for core in range(CORES):
        first, second = doubled(core, X, Y, core * SHARE, cut), doubled(core, X, Y, core * SHARE + cut, SHARE - cut)
        yield from [*first, *flag(core, V, MTE2), *second[:3], *flag(core, MTE3, V), *second[3:]]


def through_workspace(waits):
    """Each core stores its share, and then loads the next core's, or its own."""

    def steps(cut):
        for core in range(CORES):
            before, source = waits(core)
            yield from [*doubled(core, X, WORKSPACE, core * SHARE, SHARE), *before]
            yield from moved(core, WORKSPACE, Y, source % CORES * SHARE, SHARE)

    return steps


RIGHT_KERNELS = {
    "pipeline": pipeline,
    "one core": through_workspace(lambda core: (flag(core, MTE3, MTE2), core)),
    "barrier": through_workspace(lambda core: ([Step(core, "barrier")], core + 1)),
    "ring": through_workspace(lambda c: ([Step(c, "ib set", c), Step(c, "ib wait", (c + 1) % CORES)], c + 1)),
    "flags": through_workspace(lambda core: ([Step(core, "cross set", MTE3), Step(core, "cross wait")], core + 1)),
}


def mutated(steps, draw):
    """With a wait removed or put after the call that needs it, a signal put before its call, or a length shortened."""
    steps, at = list(steps), draw.randrange(len(steps))
    step, pipe_of = steps[at], {"load": MTE2, "double": V, "store": MTE3}
    if step.op in pipe_of:
        steps[at] = step._replace(n=step.n - draw.randint(1, 7))
    elif draw.random() < 0.5:
        del steps[at - (step.op == "wait") : at + 1 + (step.op == "set")]
    elif "set" in step.op:
        pipe = MTE3 if step.op == "ib set" else step.a
        steps.insert(max(n for n in range(at) if pipe_of.get(steps[n].op) == pipe), steps.pop(at))
    else:
        pipe = step.b if step.op == "wait" else MTE2
        steps.insert(min(n for n in range(at, len(steps)) if pipe_of.get(steps[n].op) == pipe), steps.pop(at))
    return steps


@pytest.mark.parametrize("name", RIGHT_KERNELS)
def test_no_mutation_of_a_right_kernel_is_green(name):
    for seed in range(30):
        draw = random.Random(seed)
        steps = list(RIGHT_KERNELS[name](draw.randint(8, SHARE - 8)))
        if seed < 2:
            assert tilescope.check(plan_of(steps)).verdict == "no faults"
        wrong = mutated(steps, draw)
        assert tilescope.check(plan_of(wrong)).of("error"), (seed, wrong)


def test_a_chain_of_flags_orders_its_ends_and_no_other_core():
    writes, reads = doubled(0, X, WORKSPACE, 0, ELEMENTS), moved(2, WORKSPACE, Y, 0, ELEMENTS)
    first, second = [Step(0, "ib set", 0), Step(1, "ib wait", 0)], [Step(1, "ib set", 1), Step(2, "ib wait", 1)]
    assert tilescope.check(plan_of([*writes, *first, *second, *reads])).verdict == "no faults"
    assert "missing sync" in tilescope.check(plan_of([*writes, *second, *first, *reads])).verdict


def test_a_store_must_not_overtake_a_load_of_the_same_bytes():
    start = [*doubled(0, X, WORKSPACE, 0, ELEMENTS), Step(0, "drain")]
    load, wait, put = moved(0, WORKSPACE, Y, 0, ELEMENTS)[0], flag(0, MTE2, MTE3), Step(0, "store", 2, Y, 0, ELEMENTS)
    clear = Step(0, "store", 1, WORKSPACE, 100, 1)
    assert tilescope.check(plan_of([*start, load, *wait, clear, put])).verdict == "no faults"
    (race,) = tilescope.check(plan_of([*start, load, clear, *wait, put])).of("error")
    assert (race.name, race.tensor, race.start, race.stop) == ("missing_sync", "workspace", 400, 404)
    assert "the MTE3 pipe wait for MTE2" in race.message


def any_steps(draw):
    """In an order in which they can run. The copies read a buffer that nothing writes, and write their own."""
    for number in range(draw.randint(6, 14)):
        core, other, kind = draw.randrange(CORES), draw.randrange(CORES), draw.random()
        if kind < 0.45:
            op = draw.choice(["load", "store"])
            yield Step(core, op, 7 if op == "store" else 16 + number, WORKSPACE, draw.randrange(12), draw.randint(1, 4))
        elif kind < 0.65:
            yield from flag(core, *draw.sample([S, V, MTE2, MTE3], 2))
        elif kind < 0.85:
            yield from (Step(core, "ib set", core, at=number), Step(other, "ib wait", core, at=number))
        elif kind < 0.95:
            yield from (Step(one, "cross set", draw.choice([V, MTE2, MTE3])) for one in range(CORES))
            yield from (Step(one, "cross wait") for one in range(CORES))
        else:
            yield from (Step(one, "barrier") for one in range(CORES))


def racing_elements(steps):
    """By following, for each pipe, the set of steps that are over: those in a race, and those in an overlap."""
    over = {(core, pipe): set() for core in range(CORES) for pipe in (S, V, MTE2, MTE3)}
    copies, told = [], set()
    for number, (core, op, a, b, at, n) in enumerate(steps):
        if op in ("barrier", "ib set", "ib wait"):
            for drained in range(CORES) if op == "barrier" else [core]:
                over[core, S] |= set().union(*(over[drained, pipe] for pipe in (S, V, MTE2, MTE3)))
        if op in ("load", "store"):
            pipe = MTE2 if op == "load" else MTE3
            over[core, pipe] |= over[core, S] | {number}
            copies.append((number, op, set(range(at, at + n)), set(over[core, pipe])))
        elif "set" in op:
            earlier = told if op == "cross set" and core else set()
            told = earlier | over[core, S] | over[core, S if op == "ib set" else a]
        elif "wait" in op:
            over[core, b if op == "wait" else S] |= told
    found = {("load", "store"): set(), ("store", "store"): set(), ("load", "load"): set()}
    for (number, op, elements, _), (_, other_op, others, before) in combinations(copies, 2):
        found[tuple(sorted((op, other_op)))] |= set() if number in before else elements & others
    return found["load", "store"], found["store", "store"]


def test_any_waits_order_what_a_walk_says():
    racy = 0
    for seed in range(250):
        steps = list(any_steps(random.Random(seed)))
        coverage = plan_of(steps).schedule.coverage("workspace")
        found = [{byte // 4 for ends in one for byte in range(*ends)} for one in (coverage.races, coverage.overlaps)]
        assert tuple(found) == racing_elements(steps), (seed, steps)
        racy += any(found)
    assert 40 < racy < 210
