"""Generated kernels, with and without a planted fault: the verdict equals a plain walk over every transfer."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tilescope
from tilescope.authoring import Buffer, Operator, Program, Tiling, ceil_div, round_up
from tilescope.kernels.nests import census
from tilescope.kernels.recorded.kernel import Recorded
from tilescope.kernels.recorded.recording import ROW, RecordedBuffer, Recording
from tilescope.model import registry
from tilescope.model.finding_kinds import ADDRESS_FAULTS
from tilescope.schedule.events import Kind, Site

SEEDED = settings(max_examples=100, derandomize=True, deadline=None, database=None)


@dataclass(frozen=True)
class Copy:
    """y = -x on a matrix, in tiles of `rows` by `length`, with one tile's load or store out of place."""

    shape: tuple
    rows: int
    length: int
    blocks: int
    cores: int
    in_turn: bool
    backwards: bool
    odd_tile: int
    changes: dict  # to the odd tile's offsets and lengths

    @property
    def across(self):
        return ceil_div(self.shape[1], self.length)

    @property
    def tiles(self):
        return ceil_div(self.shape[0], self.rows) * self.across

    @property
    def room(self):
        return self.rows * round_up(self.length, 8)

    def share(self, block):
        each = ceil_div(self.tiles, self.blocks)
        every = range(self.tiles)
        mine = every[block :: self.blocks] if self.in_turn else every[block * each : (block + 1) * each]
        return mine[::-1] if self.backwards else mine

    def transfer(self, kind, index):
        """The offset, bursts and length, for one tile or an array of them."""
        row, column = index // self.across * self.rows, index % self.across * self.length
        odd = index == self.odd_tile % self.tiles
        length = np.minimum(self.length, self.shape[1] - column) + odd * self.changes.get(f"{kind} length", 0)
        offset = row * self.shape[1] + column + odd * self.changes.get(f"{kind} offset", 0)
        return offset, np.minimum(self.rows, self.shape[0] - row), np.maximum(length, 0)

    def nests(self, launch):
        def tile(io, index):
            offset, bursts, length = self.transfer("load", index)
            x = io.load("x", offset, length, bursts=bursts, stride=self.shape[1])
            offset, bursts, length = self.transfer("store", index)
            io.store("y", offset, length, np.negative, x, bursts=bursts, stride=self.shape[1])

        return Program([Buffer(name, 4 * self.room) for name in "xy"], lambda block: [self.share(block)], tile)

    def listed(self):
        for block in range(self.blocks):
            for index in self.share(block):
                for kind in ("load", "store"):
                    if (transfer := tuple(map(int, self.transfer(kind, index))))[2]:
                        yield block, kind, *transfer

    def record(self, job, inputs):
        rows = []
        for block, kind, offset, bursts, length in self.listed():
            which, stride, pitch = int(kind == "store"), 4 * self.shape[1], round_up(4 * length, 32)
            rows.append((block, which, which, which, 4 * offset, bursts, 4 * length, stride, which, 0, pitch, 0, 0))
        buffers = [RecordedBuffer(name, 4 * self.room, 1, 4 * self.room * at, at) for at, name in enumerate("xy")]
        sites = [Site("copy.py", line, kind.verb) for line, kind in enumerate((Kind.LOAD, Kind.STORE), 1)]
        return Recorded({}, Recording(np.array(rows, ROW), sites, buffers))

    def walk(self):
        """Each block's counts, the address faults, and the elements that no block and that several blocks write."""
        size, faults = self.shape[0] * self.shape[1], set()
        counts, writers = np.zeros((self.blocks, 4), int), [set() for _ in range(size)]
        for block, kind, offset, bursts, length in self.listed():
            counts[block, 2 * (kind == "store") :][:2] += 1, 4 * bursts * length
            if (bursts - 1) * round_up(length, 8) + length > self.room:
                faults.add("buffer_overrun")
            for element in (offset + row * self.shape[1] + at for row in range(bursts) for at in range(length)):
                if not 0 <= element < size:
                    faults.add("write_out_of_bounds" if kind == "store" else "read_out_of_bounds")
                elif kind == "store":
                    writers[element].add(block)
        amounts = {"unwritten_output": writers.count(set()), "write_overlap": sum(len(some) > 1 for some in writers)}
        return counts.tolist(), faults | {name for name in amounts if amounts[name]}, amounts

    def plan(self, kernel, definition=None):
        tiling = {"tiling": lambda case, why: Tiling(self.blocks, {}), "examples": {}}
        with registry.adding({"made": Operator(name="made", kernel=kernel, definition=definition, **tiling)}):
            return tilescope.plan({"op": "made", "inputs": {"x": self.shape}, "cores": self.cores})


changed = st.sampled_from([f"{kind} {part}" for kind in ("load", "store") for part in ("offset", "length")])
copies = st.builds(
    Copy,
    shape=st.tuples(st.integers(1, 60), st.integers(1, 60)),
    rows=st.integers(1, 3),
    length=st.integers(1, 20),
    blocks=st.integers(1, 9),
    cores=st.integers(1, 8),
    in_turn=st.booleans(),
    backwards=st.booleans(),
    odd_tile=st.integers(0, 10**4),
    changes=st.dictionaries(changed, st.sampled_from([-5000, -8, -1, 1, 8, 30]), max_size=2),
)


@pytest.fixture(autouse=True, scope="module")
def as_if_long():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(census, "_LISTED_ALWAYS", 0)
        patch.setattr(registry, "_own", {})
        yield


def assert_agrees(copy, plan):
    counts, faults, amounts = copy.walk()
    report = tilescope.check(plan)
    assert np.column_stack(plan.stats.traffic).tolist() == counts and not plan.stats.estimated
    assert set(report.faults) & set(ADDRESS_FAULTS) == faults
    assert all(found.amount == amounts[found.name] for found in report.findings if found.name in amounts)
    assert plan.stats.cores_used == len({block % copy.cores for block, count in enumerate(counts) if any(count)})
    return report


@SEEDED
@given(copies)
def test_loop_nests(copy):
    report = assert_agrees(copy, copy.plan(copy.nests, lambda case, x: -x))
    if not copy.changes:
        assert not report.faults and not report.unchecked
    elif copy.changes.keys() == {"load offset"}:
        assert "wrong_output" in report.faults


@SEEDED
@given(copies)
def test_recordings(copy):
    report = assert_agrees(copy, copy.plan(copy))
    assert all(found.source for found in report.of("error") if found.core is not None)
