"""The walk through a graph, against relaxing every edge until nothing moves."""

import numpy as np
import pytest

from tilescope.cost.longest_path import play
from tilescope.schedule.graph import CallGraph


def random_graph(rng, cores_meet):
    count = int(rng.integers(1, 60))
    core, pipe = rng.integers(0, 3, count), rng.integers(0, 3, count)
    waits, meetings = [], []
    for call in range(count):
        earlier = np.flatnonzero(core[:call] == core[call])
        waits += [(call, other) for other in rng.permutation(earlier)[: rng.integers(0, 3)]]
        if cores_meet and call and rng.random() < 0.2:
            waits.append((call, count + len(meetings)))
            meetings.append(rng.integers(0, call, 3))
    waiter, awaited = np.array(waits, int).reshape(-1, 2).T
    none = np.zeros(count, int)
    return CallGraph(core, pipe, core * 7 + pipe, none, none, none, none, waiter, awaited, waiter * 0, meetings)


@pytest.mark.parametrize("cores_meet", [False, True])
def test_every_call_ends_as_early_as_it_may(cores_meet):
    rng = np.random.default_rng(27)
    for _ in range(100):
        graph = random_graph(rng, cores_meet)
        count = len(graph.lane)
        lengths, follows = rng.integers(1, 4, count).astype(float), np.tril(graph.lane[:, None] == graph.lane, -1)
        for waiter, awaited in zip(graph.waiter, graph.awaited, strict=True):
            follows[waiter, awaited if awaited < count else graph.meetings[awaited - count]] = True
        ends = np.zeros(count)
        for _ in range(count):
            ends = lengths + (follows * ends).max(axis=1)
        played = play(graph, lengths)
        assert played.ends.tolist() == ends.tolist()
        path = played.path_to(int(ends.argmax()))
        assert lengths[path].sum() == ends.max() and follows[path[:-1], path[1:]].all()
        held = np.flatnonzero(played.wait >= 0)
        assert (graph.waiter[played.wait[held]] == held).all()
