"""A kernel that cannot finish is stopped, with a line."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from own_operators import scratch  # noqa: F401
from plain_kernels import errors, kernel

import tilescope
from tilescope.base import limits, progress
from tilescope.base.errors import TooLarge
from tilescope.figures import per_tile

pytestmark = pytest.mark.usefixtures("scratch")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(limits, "STALL_SECONDS", 0.1)


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("1 // 0", "ZeroDivisionError"),
        ("raise SystemExit", "sys.exit"),
        ('core.tiling["sise"]', "sets this field"),
        ('core.load(x, "z", 0, 1)', "no tensor 'z'. This case has x and y."),
        ('core.load(x, "workspace", 0, 1)', "workspace=Workspace()"),
        ('core.load("x", x, 0, 1)', "goes by its name"),
        ('core.load(x, "x", size / 2, 1)', "not /"),
        ('core.load(x, "x", 0, -3)', "count is -3"),
        ('core.load(x, "x", 0, 2**50)', "too far past the end"),
        ('core.store("y", 0, x + 1)', "Put it there first"),
        ('core.store("x", 0, x)', "x is an input"),
        ('core.store("y", 0, x[::2])', "neighbouring"),
        ('core.store("y", 0, core.buffer("z", 8, "int32"))', "does not convert"),
        ("x[64]", "IndexError"),
        ("kernel(core)", "RecursionError"),
    ],
)
def test_an_exception_is_a_crash(line, says):
    mine = kernel(line)
    run = mine.run()
    crash = errors(run)["crash"]
    assert says in crash.message and (crash.source == mine.line(line) or says == "RecursionError")
    assert "unwritten_output" in run.unchecked and run.plan.stats


def test_a_crash_on_some_values_only():
    mine = kernel(
        """
        piece = core.load(x, "x", 0, size)
        assert piece.min() > 0
        core.store("y", 0, piece)
        """,
        "definition=lambda case, x: x",
    )
    assert errors(mine.run())["crash"].source == mine.line("assert")


def test_a_barrier_that_a_core_never_reaches():
    mine = kernel("if core.index != 2:\n    core.barrier()", blocks=4)
    hang = errors(mine.run())["hang"]
    assert hang.source == mine.line("core.barrier") and "core 2 never reaches it." in hang.message


def test_a_barrier_among_more_blocks_than_cores():
    mine = kernel("core.barrier()", blocks=5)
    assert errors(mine.run(cores=4))["hang"].source == mine.line("core.barrier")
    assert "hang" not in errors(mine.run(cores=5))


@pytest.mark.usefixtures("impatient")
@pytest.mark.parametrize(
    "loop",
    ["while True: pass", 'while True: core.load(x, "x", 0, 8)', "while True: x += 1", "while True: core.barrier()",
     'while size := size + 8: core.load(x, "x", size, 8)'],
)  # fmt: skip
def test_an_endless_loop_off_the_main_thread(loop):
    mine = kernel(loop, blocks=2)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(lambda: errors(mine.run())).result()["hang"].source == mine.line(loop)
    assert not [thread for thread in threading.enumerate() if "watchdog" in thread.name]


def test_an_endless_loop_that_reaches_the_event_limit_is_still_a_hang(monkeypatch):
    monkeypatch.setattr(limits, "PYTHON_EVENTS", 2000)
    assert "hang" in errors(kernel('while True: core.load(x, "x", 0, 8)').run())
    with pytest.raises(TooLarge, match=r"up to 2,000 copies.* has more"):
        _ = kernel('for at in range(size): core.get_value("x", at)').run((3000,)).findings


def test_the_faults_met_before_the_event_limit_are_told(monkeypatch):
    monkeypatch.setattr(limits, "PYTHON_EVENTS", 2000)
    run = kernel('for at in range(size): core.set_value("y", at - 1, 0)').run((3000,))
    assert run.faults == ["write_out_of_bounds"] and "2,000 copies" in run.unchecked["unwritten_output"]


def test_too_many_events_are_foreseen_and_the_plan_remains():
    mine = kernel('for at in range(10_000): core.get_value("x", at)', blocks=4000)
    plan = tilescope.plan({"op": mine.op, "inputs": {"x": [10_000]}})
    with pytest.raises(TooLarge, match=r"about 40\.0 million"):
        _ = plan.stats
    assert plan.block_dim == 4000


def test_too_many_events_on_one_core_are_foreseen_from_the_bytes_moved(monkeypatch):
    monkeypatch.setattr(limits, "PYTHON_EVENTS", 2000)
    mine = kernel('for at in range(size): core.set_value("y", at, core.get_value("x", at))')
    with pytest.raises(TooLarge, match="about 20,000"):
        _ = mine.run((10_000,)).findings
    assert not errors(mine.run((990,)))


def test_the_most_blocks():
    mine = kernel('core.set_value("y", core.index, 1)', blocks=limits.BLOCKS)
    bare = type(mine)(mine.source.replace("    x, y = core.buffer", "    # "), "mine")
    plan = bare.run((limits.BLOCKS,)).plan
    assert plan.schedule.coverage("y").exactly_once


def test_a_listener_can_stop_a_kernel_that_catches_everything():
    mine = kernel('while True:\n    try: core.load(x, "x", 0, 8)\n    except Exception: pass')
    told = []

    def listen(task, done):
        told.append(task)
        if told.count("Running the kernel") == 2:
            raise TimeoutError

    with progress.listening(listen), pytest.raises(TimeoutError):
        _ = mine.run().findings


def test_a_generator_is_refused_and_a_missing_mark_is_explained():
    with pytest.raises(tilescope.Rejected, match="no yield"):
        kernel("yield")
    mine = kernel("pass")
    with pytest.raises(tilescope.Rejected, match="put @plain_kernel"):
        type(mine)(mine.source.replace("@plain_kernel\n", ""), "mine").run()


def test_cores_that_a_crash_kept_from_running_are_not_called_idle():
    run = kernel('core.load(x, "x", 0, size)\n1 / 0', blocks=8).run(cores=8)
    notes = [note.text for note in per_tile(run.plan).layout.annotations]
    assert notes == ["no tiles before the kernel stopped"]
