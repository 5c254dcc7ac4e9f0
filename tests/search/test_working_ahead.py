"""Work that is begun early comes in order, is never more than is wanted, and is never lost."""

import threading
from functools import partial

import pytest

from tilescope.base import progress
from tilescope.search.hunt.working_ahead import one_by_one, working_ahead


@pytest.mark.parametrize("in_order", [one_by_one, working_ahead])
@pytest.mark.parametrize(("offered", "most"), [(20, 1), (20, 9), (5, 9)])
def test_just_what_is_wanted_is_done(in_order, offered, most):
    done, taken = [], []
    works = ((number, partial(done.append, number)) for number in range(offered))
    for number, result in in_order(works, lambda: most - len(taken)):
        result()
        taken.append(number)
    assert taken == sorted(done) == list(range(min(offered, most)))


def test_what_has_begun_when_time_runs_out_is_still_given():
    done, taken, second = [], [], threading.Event()

    def work(number):
        done.append(number)
        return second.set() if number else second.wait()

    for number, result in working_ahead(((n, partial(work, n)) for n in range(99)), lambda: 0 if taken else 99):
        result()
        taken.append(number)
    assert taken == sorted(done) and 2 <= len(taken) < 9


def test_closing_stops_work_that_nobody_listens_to():
    def endless():
        with progress.listening(lambda task, done: None):
            while True:
                progress.report("", 0)

    results = working_ahead(((number, endless) for number in range(99)), lambda: 99)
    assert next(results)[0] == 0
    results.close()
