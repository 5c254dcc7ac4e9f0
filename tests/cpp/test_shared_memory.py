"""Large tensors are run on where they lie in shared memory, and a recording that repeats is sent only once."""

import numpy as np
import pytest
from cpp_operators import starter

import tilescope
from tilescope.cpp.run import worker
from tilescope.cpp.run.shared_memory import MAPPED_BYTES

pytestmark = pytest.mark.cpp
LEAST = MAPPED_BYTES // 4


def case(size):
    return {"op": "add_custom", "inputs": {"x": [size], "y": [size]}}


@pytest.fixture
def launches(tmp_path, monkeypatch):
    """Whether each came back with a recording of its own."""
    tilescope.load_operators(starter(tmp_path))
    made, read = [], worker.messages.read

    def noting(*arguments):
        shared, outcome = read(*arguments)
        made.append(len(outcome.recording.rows) > 0)
        return shared, outcome

    monkeypatch.setattr(worker.messages, "read", noting)
    return made


def test_runs_of_changing_sizes_leave_nothing_to_each_other(launches):
    random, runs = np.random.default_rng(0), []
    for size in (LEAST, LEAST, LEAST - 1, 3 * LEAST + 1, 6_000_001, 6_000_001, LEAST + 1, 9):
        x, y = random.random((2, size), np.float32)
        runs.append((tilescope.run(case(size), {"x": x, "y": y}), x + y))
    assert all(np.array_equal(run.output, expected) for run, expected in runs)

    launches.clear()
    run = tilescope.run(case(LEAST), {"x": np.ones(LEAST), "y": np.ones(LEAST)})
    run.output[:] = 0
    assert (run.faults, launches) == ([], [True])

    launches.clear()
    assert tilescope.check(tilescope.plan(case(2 * LEAST))).faults == []
    assert launches == [True, False, False, False, False]
