"""The schedule of a recording: the case of the event table in which every event has a row of its own."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tilescope.base.arithmetic import Array, ceil_div, expand_counts
from tilescope.base.families import Memory, Pipe
from tilescope.base.lazy import lazy
from tilescope.kernels.recorded.accesses import accesses_of
from tilescope.kernels.recorded.call_graph import call_graph
from tilescope.kernels.recorded.coverage import blocks_of, coverage_of_rows
from tilescope.kernels.recorded.happens_before import HappensBefore
from tilescope.kernels.recorded.order import by_core
from tilescope.kernels.recorded.placed import sizes_in_use
from tilescope.kernels.recorded.recording import ROW, LiveFault, Recording
from tilescope.kernels.recorded.tiles import leading, tile_numbers
from tilescope.model.diagnostics import Finding
from tilescope.model.finding_kinds import ADDRESS_FAULTS, KINDS, VALUE_FAULTS
from tilescope.model.job import Job
from tilescope.model.premises import Cause, Reason
from tilescope.model.tensors import WORKSPACE
from tilescope.schedule.coverage import Accessor, Coverage
from tilescope.schedule.events import Events, Flag, Groups, Kind, Transfer, totals
from tilescope.schedule.graph import CallGraph
from tilescope.schedule.intervals import no_ranges
from tilescope.schedule.places import Place, at_row
from tilescope.schedule.protocol import Lead, Owners, Schedule, Slot, UbBuffer
from tilescope.schedule.strided import last_and_first


class RecordedSchedule(Schedule):
    def __init__(self, job: Job, recording: Recording) -> None:
        super().__init__(job)
        self.recording, self.sites, self.printed = recording, recording.sites, recording.printed
        operator, self.mix = job.case.operator, recording.mix
        declared = [*(item.name for item in operator.inputs), *(item.name for item in operator.results), WORKSPACE]
        self._tensor_of = np.array([*(self.names.index(name) if name in self.names else -1 for name in declared), -1])
        raw = recording.rows
        moves = np.isin(raw["kind"], (Kind.VECTOR, Kind.BARRIER)) | ((raw["bursts"] > 0) & (raw["length"] > 0))
        moves &= raw["kind"] != Kind.SCALAR_WORK
        self._origins = by_core(recording, np.flatnonzero(moves))
        self._rows = rows = self._listed(raw)

        lead = leading(rows, self.names.index(WORKSPACE) if operator.workspace else -1)
        self.lead = Lead(lead[0], self.names[lead[1]]) if lead else Lead(Kind.STORE, job.case.output_name)
        self._tiles = tile_numbers(rows, lead)
        self._tile_first = np.r_[np.flatnonzero(np.diff(self._tiles, prepend=-1)), len(rows)]
        self.core_first = np.searchsorted(rows["core"][self._tile_first[:-1]], np.arange(self.launched_cores + 1))
        self._lay_out_buffers()
        self._coverage: dict[str, Coverage] = {}
        self.estimated, self.source = recording.sampled or bool(recording.limit), self._source(recording.entry)
        self.unchecked = self._why_incomplete() | dict(recording.unchecked)
        self.faults = [self._finding(fault) for fault in recording.faults]
        room = self.summary.room[self.leads(self.summary)]
        itemsize = self.tensors[self.lead.tensor].itemsize
        self.tile_capacity = int(room.max()) // itemsize if room.any() else int(self.groups.elements.max(initial=0))

    def _listed(self, raw: Array) -> Array:
        """The rows of the events, with the schedule's numbers for tensors. Often they are the recording's own."""
        tensors = self._tensor_of[raw["tensor"]]
        is_in_order = len(self._origins) == len(raw) and (self._origins[1:] > self._origins[:-1]).all()
        if is_in_order and np.array_equal(tensors, raw["tensor"]):
            return raw
        rows: Array = raw.take(self._origins)
        rows["tensor"] = tensors[self._origins]
        return rows

    def _lay_out_buffers(self) -> None:
        seen: Counter[str] = Counter()
        self.buffers, slots = [], []
        sizes = sizes_in_use(self.recording, self.case.ub_bytes)
        for (name, _, depth, address, site, memory, _), n_bytes in zip(self.recording.buffers, sizes, strict=True):
            seen[name] += 1
            label, callers = name if seen[name] == 1 else f"{name} ({seen[name]})", self.sites[site].callers
            buffer = UbBuffer(label, n_bytes, depth, self._source(site), callers, Memory(memory))
            self.buffers.append(buffer)
            slots += [Slot(buffer, half, address + half * n_bytes) for half in range(depth)]
        self.slots = [slot for slot in slots if slot.buffer.memory == Memory.UB]
        self.cube_slots = [slot for slot in slots if slot.buffer.memory != Memory.UB]
        self.ub_bytes_used = self.bytes_used(Memory.UB)

    def _why_incomplete(self) -> dict[str, Reason]:
        if limit := self.recording.limit:
            return dict.fromkeys((*ADDRESS_FAULTS, *VALUE_FAULTS), Reason(Cause.LIMIT, str(limit)))
        if not self.recording.finished:
            return dict.fromkeys(
                (*ADDRESS_FAULTS, *VALUE_FAULTS), Reason(Cause.STOPPED, "The kernel did not run to its end.")
            )
        if self.recording.sampled:
            return dict.fromkeys(
                (*ADDRESS_FAULTS, *VALUE_FAULTS), Reason(Cause.SAMPLED, "Only some of the blocks were run.")
            )
        return {}

    def _source(self, site: int) -> str | None:
        return self.sites[site].source if site >= 0 else None

    def _finding(self, fault: LiveFault) -> Finding:
        place: Place = {"core": fault.core} if fault.core >= 0 else {}
        earlier = np.flatnonzero((self._origins <= fault.row) & (self._rows["core"] == fault.core))
        if len(earlier):
            place = at_row(self, self.summary, int(earlier[self._origins[earlier].argmax()])) | dict.fromkeys(
                ("tensor", "start", "stop")
            )
        if (tensor := int(self._tensor_of[fault.tensor])) >= 0 and fault.start < fault.stop:
            name, itemsize = self.names[tensor], int(self.itemsizes[tensor])
            start, stop = fault.start // itemsize, ceil_div(fault.stop, itemsize)
            place |= {"tensor": name, "start": start, "stop": stop, "marks": np.array([[start, stop]]), "marked": name}
        if self._source(fault.site):
            place |= self.sites[fault.site].place
        advice = fault.advice or KINDS[fault.name].advice
        return Finding(fault.name, fault.severity, fault.message, advice, fault.amount, fault.unit, **place)

    @lazy
    def summary(self) -> Events:
        """Its columns are views of the rows, where they can be."""
        column, count = {name: self._rows[name] for name in ROW.names or ()}, len(self._rows)
        column |= {name: np.ascontiguousarray(column[name]) for name in ("kind", "tensor")}  # which every check scans
        itemsize, one = self.itemsizes[column["tensor"]], np.broadcast_to(np.int64(1), count)
        start, stop = _extent(self._rows, itemsize)
        rooms, addresses = np.array([*((b.n_bytes, b.address) for b in self.recording.buffers), (0, 0)]).T
        pad_calls = np.array([*(site.operation.startswith("DataCopyPad") for site in self.sites), False])
        return Events(
            **{name: column[name] for name in ("core", "kind", "site", "tensor", "bursts", "stride", "pad")},
            **{name: column[name] for name in ("buffer", "at", "pitch")},
            tile=self._tiles,
            group=self._tiles,
            flags=column["flags"] | pad_calls[column["site"]] * int(Flag.PAD_CALL),
            start=start,
            stop=stop,
            elements=ceil_div(column["bursts"] * column["length"], itemsize),
            times=one,
            low=start,
            high=stop,
            step=np.broadcast_to(np.int64(0), count),
            calls=one,
            burst_bytes=column["length"],
            room=rooms[column["buffer"]],
            span=(column["bursts"] - 1) * column["pitch"] + column["length"],
            address=addresses[column["buffer"]] + column["at"],
        )

    @lazy
    def groups(self) -> Groups:
        events, tiles = self.summary, np.arange(self.n_tiles)
        elements = totals(events.tile, events.elements * self.leads(events), len(tiles))
        return Groups(self.core_of(tiles), tiles, np.ones_like(tiles), elements)

    def events(self, tiles: Array, kind: Kind | None = None) -> Events:
        position, within = expand_counts(self._tile_first[tiles + 1] - self._tile_first[tiles])
        rows = self._tile_first[tiles][position] + within
        if kind is not None:
            wanted = self.summary.kind[rows] == kind
            rows, position = rows[wanted], position[wanted]
        return self.summary.take(rows)._replace(group=position)

    def transfers(self, core: int, start: int = 0) -> Iterator[Transfer]:
        if core >= self.launched_cores:
            return
        first, last = self.core_first[core : core + 2].tolist()
        for row in range(self._tile_first[min(first + start, last)], self._tile_first[last]):
            event = self._rows[row]
            if event["kind"] <= Kind.STORE and event["tensor"] >= 0:
                offset, length, stride = (
                    int(event[name] // self.itemsizes[event["tensor"]]) for name in ("offset", "length", "stride")
                )
                named = int(self._tiles[row]) - first, Kind(event["kind"]).verb, self.names[event["tensor"]]
                yield Transfer(
                    *named, offset, (int(event["bursts"]), length), stride if event["bursts"] > 1 else 0, None
                )

    def tiles_of(self, groups: Array, nth: Array) -> Array:
        return groups

    def owners(self, tensor: str, elements: Array) -> Owners:
        events, declared = self.summary, self.tensors[tensor]
        rows = np.flatnonzero(
            (events.tensor == self.names.index(tensor)) & (events.is_write != (declared.role == "input"))
        )
        # Of transfers that repeat, such as every tile's load of the same weights, the first and last are enough.
        form = self._rows[["offset", "bursts", "length", "stride"]][rows]
        order = np.lexsort([form[name] for name in form.dtype.names or ()])
        changes = form[order][1:] != form[order][:-1]
        rows = rows[order[np.r_[True, changes] | np.r_[changes, True]]] if len(rows) else rows
        held = blocks_of(self._rows[rows]).holding(elements * declared.itemsize)
        pairs = ((some.asked, self._tiles[rows[some.block]]) for some in held)
        return Owners(*last_and_first(len(elements), pairs), self.estimated)

    @lazy
    def graph(self) -> CallGraph | None:
        graph = self.recording.graph
        return graph and call_graph(self.recording.rows, graph, self._origins, self._tiles)

    @lazy
    def relation(self) -> HappensBefore:
        return HappensBefore(self.recording, self.block_dim)

    def _accessor(self, number: int) -> Accessor:
        """Of a row of the recording."""
        row = int((self._origins == number).argmax())
        pipe, time = Pipe(self.relation.pipe[number]), int(self.relation.time[number])
        return Accessor(int(self._tiles[row]), int(self._rows["site"][row]), pipe, time)

    def lanes(self, tile: int) -> dict[int, Array]:
        if not self.recording.graph:
            return {}
        origins, runs = self._origins[self._tile_first[tile] : self._tile_first[tile + 1]], self.recording.graph.lanes
        runs = runs[np.isin(runs["op"], origins)]
        runs["tensor"] = self._tensor_of[runs["tensor"]]
        return {int(np.searchsorted(origins, op)): runs[runs["op"] == op] for op in np.unique(runs["op"])}

    def accesses(self) -> Array | None:
        rows, graph = self.recording.rows, self.recording.graph
        return graph and accesses_of(rows, graph, self._tensor_of[rows["tensor"]], self.cores_at_once)

    def coverage(self, tensor: str) -> Coverage:
        if tensor not in self._coverage:
            mine = self._rows["tensor"] == self.names.index(tensor)
            found = coverage_of_rows(
                self._rows.compress(mine),
                self._origins[mine],
                self.tensors[tensor],
                lambda: self.relation,
                self._accessor,
            )
            if "unwritten_output" in self.unchecked:  # what did not run, or ran unseen, might have filled the gaps
                found = replace(found, gaps=no_ranges(), exactly_once=False)
            for number, length in self.recording.lengths.items():
                if self._tensor_of[number] == self.names.index(tensor):
                    found = replace(found, gaps=np.minimum(found.gaps[found.gaps[:, 0] < length], length))
            self._coverage[tensor] = found
        return self._coverage[tensor]


def _extent(rows: Array, itemsize: Array) -> tuple[Array, Array]:
    """In elements: the first that each row touches, and the one past its last."""
    span = (rows["bursts"] - 1) * rows["stride"]
    start = (rows["offset"] + np.minimum(span, 0)) // itemsize
    return start, ceil_div(rows["offset"] + np.maximum(span, 0) + np.maximum(rows["length"], 1), itemsize)
