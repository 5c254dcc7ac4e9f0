import threading

import pytest

from tilescope.base import limits, memory_gate, progress

HUGE, MIDDLING = limits.MIDDLING_ELEMENTS + 1, limits.MIDDLING_ELEMENTS


def in_another_tab(elements, log, listener=lambda task, done: None):
    def work():
        with progress.listening(listener):
            try:
                with memory_gate.admitted(elements):
                    log.append(elements)
            except InterruptedError:
                log.append("left")

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def test_huge_work_waits_with_a_word_and_smaller_work_does_not():
    log, told = [], threading.Event()
    with memory_gate.admitted(HUGE):
        waiting = in_another_tab(HUGE, log, lambda task, done: "Waiting for 1 large case" in task and told.set())
        assert told.wait(30)
        for elements in (MIDDLING, 8):
            in_another_tab(elements, log).join(30)
        with memory_gate.admitted(HUGE):  # work within a turn does not wait for itself
            assert log == [MIDDLING, 8]
    waiting.join(30)
    assert log == [MIDDLING, 8, HUGE]


def test_a_tab_that_leaves_or_fails_gives_up_its_place():
    def leave(task, done):
        raise InterruptedError

    log = []
    with pytest.raises(MemoryError), memory_gate.admitted(HUGE):
        in_another_tab(HUGE, log, leave).join(30)
        raise MemoryError
    in_another_tab(HUGE, log).join(30)
    assert log == ["left", HUGE]


def test_only_the_last_subject_is_kept():
    with memory_gate.admitted(HUGE, "a") as cache:
        cache["run"] = 1
    for subject, kept in (("a", {"run": 1}), (None, {}), ("a", {})):
        with memory_gate.admitted(HUGE, subject) as cache:
            assert cache == kept


def test_a_tab_keeps_its_place_for_its_second_turn():
    log, holding, release, queued = [], threading.Event(), threading.Event(), threading.Event()

    def hold():
        with memory_gate.admitted(HUGE):
            holding.set()
            release.wait(30)

    with memory_gate.admitted(HUGE):
        threading.Thread(target=hold, daemon=True).start()
    assert holding.wait(30)
    later = in_another_tab(HUGE, log, lambda task, done: queued.set())
    assert queued.wait(30)
    with progress.listening(lambda task, done: release.set()), memory_gate.admitted(HUGE):
        log.append("second turn")
    later.join(30)
    assert log == ["second turn", HUGE]
