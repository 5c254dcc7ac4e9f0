"""A program's launches as operators. Its main() runs again for each set of constants, and for each chip."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import NoReturn

from tilescope.base import limits, words
from tilescope.base.chips import Chip
from tilescope.base.errors import OperatorError, Rejected, TooLarge
from tilescope.base.translation import phrase
from tilescope.cpp.build import text
from tilescope.cpp.companion import Tests
from tilescope.cpp.declaring import GROUP, RANK
from tilescope.cpp.programs.building import BuiltProgram
from tilescope.cpp.programs.calls import Launched
from tilescope.cpp.programs.companion import ProgramCompanion
from tilescope.cpp.programs.process import Surroundings
from tilescope.cpp.programs.replaying import Replayed, operator_name, operator_of
from tilescope.cpp.programs.roles import Roles
from tilescope.cpp.programs.running import Assumed, run_program
from tilescope.cpp.programs.scratch import scratch_copy
from tilescope.cpp.programs.sources import ProgramSource
from tilescope.cpp.run.jobs import HostFault
from tilescope.model.case import Case
from tilescope.model.declaration import Operator
from tilescope.model.registry import name_key
from tilescope.model.saves import Watch

Values = tuple[tuple[str, int], ...]  # of constants
_ASKS_THE_PLATFORM = re.compile(r"PlatformAscendC|aclrtGetDeviceInfo|aclrtGetSocName")
_PRINTED_LINES, _PRINTED_BYTES = 12, 2**13


class ShownProgram:
    def __init__(self, program: ProgramSource, companion: ProgramCompanion, tests: Tests, watch: Watch) -> None:
        self._program, self._companion, self._tests, self._watch = program, companion, tests, watch
        self._asks = any(_ASKS_THE_PLATFORM.search(text.code_of(file)) for file in program.includes.reached)
        self._launches = lru_cache(maxsize=6)(self._launches_or_refusal)
        self._variant = lru_cache(maxsize=6)(self._variant_of)

    def operators(self) -> list[Operator]:
        launches = self._launches((), self._program.chip)
        if isinstance(launches, Rejected):
            raise launches if isinstance(launches, OperatorError) else OperatorError(str(launches))
        self._as_written = {name: self._operator(name, ()) for name in launches}
        return list(self._as_written.values())

    def _operator(self, name: str, values: Values) -> Operator:
        companion, first = self._companion, self._launch(name, values, self._program.chip)
        operator = operator_of(
            name,
            first,
            partial(self._for_case, name, values),
            summary=phrase("A launch that the main() of {file} makes.", file=str(self._program.files[0])),
            group=GROUP,
            rank=RANK,
            constants=self._program.constants,
            with_constants=lambda given: self._variant(name, tuple(given.items())),
            definition=companion.definition,
            tolerance=companion.tolerance,
            absolute_tolerance=companion.absolute_tolerance,
        )
        operator = operator.but(examples=companion.examples) if companion.examples else operator
        return self._tests.applied(operator, self._watch)

    def _variant_of(self, name: str, values: Values) -> Operator:
        """If the program does not build or launch with these values, it is planning that says so."""
        try:
            return self._operator(name, values)
        except Rejected as refusal:
            return self._as_written[name].but(tiling=partial(_refuse, refusal.copied()))

    def _for_case(self, name: str, values: Values, case: Case) -> Replayed:
        """A host that never asks about the chip does the same on all of one family."""
        if not self._asks and case.chip.family == self._program.chip.family:
            return self._launch(name, values, self._program.chip)
        return self._launch(name, values, replace(case.chip, cores=case.cores, ub_bytes=case.ub_bytes))

    def _launch(self, name: str, values: Values, chip: Chip) -> Replayed:
        if isinstance(launches := self._launches(values, chip), Rejected):
            raise launches.copied()
        if name not in launches:
            raise Rejected(f"In this case the program does not launch {name}, only {words.listed(launches)}.")
        return launches[name]

    def _launches_or_refusal(self, values: Values, chip: Chip) -> dict[str, Replayed] | Rejected:
        try:
            return self._run(replace(self._program, values=dict(values), chip=chip))
        except (OperatorError, TooLarge) as refusal:
            return refusal.copied()

    def _run(self, program: ProgramSource) -> dict[str, Replayed]:
        built, seen = BuiltProgram(program), _Seen()
        with scratch_copy(program.folder) as folder, tempfile.TemporaryFile() as output:
            self._tests.write_files(folder)
            for event in run_program(
                built, Surroundings(self._companion.arguments, folder, output, limits.PROGRAM_SECONDS)
            ):
                seen.add(event)
            output.seek(max(0, output.seek(0, 2) - _PRINTED_BYTES))
            printed = [line.strip() for line in output.read().decode(errors="replace").splitlines() if line.strip()]
        if not seen.launches:
            faults = (f"{fault.site.source}: {fault.message}" for fault in seen.faults)
            raise OperatorError(
                "\n".join([f"{program.files[0].name} launches no kernel.", *faults, *printed[-_PRINTED_LINES:]])
            )
        notes = [*_notes(program, seen, printed)]
        shown = list(seen.launches.values())
        return {
            name: Replayed(Roles(one), list(seen.faults), notes) for name, one in zip(_names(shown), shown, strict=True)
        }


def _refuse(refusal: Rejected, *given: object) -> NoReturn:
    raise refusal.copied()


class _Seen:
    """Of launches that differ only in their data, the last is kept, as its results are the ones copied back."""

    def __init__(self) -> None:
        self.launches: dict[object, Launched] = {}
        self.faults: dict[HostFault, None] = {}
        self.assumed: dict[str, None] = {}
        self.count = 0

    def add(self, event: object) -> None:
        match event:
            case Launched(call=call):
                scalars = [value.content for value in call.values if not value.pointers]
                places = [(value.pointers and value.pointers[0][2]) or 0 for value in call.values]
                key = call.site, call.blocks, *scalars, *places, *(buffer.n_bytes for buffer in call.buffers)
                earlier, self.count = self.launches.get(key), self.count + 1
                if earlier is None and len(self.launches) >= limits.SHOWN_LAUNCHES and event.ran.recording.finished:
                    return
                if earlier is None or not (earlier.ran.recording.faults or earlier.copied_at):
                    self.launches[key] = event
            case HostFault():
                self.faults[event] = None
            case Assumed(what):
                self.assumed[what] = None


def _notes(program: ProgramSource, seen: _Seen, printed: Sequence[str]) -> Iterator[tuple[str, str]]:
    yield from ((phrase("What was taken from the build?"), note) for note in program.notes)
    yield from ((phrase("What did Tilescope assume?"), what) for what in seen.assumed)
    if seen.count > 1:
        told = phrase("{made:,}, of which {shown:,} are shown", made=seen.count, shown=len(seen.launches))
        others = phrase("tilescope exec checks them all.") if len(seen.launches) < seen.count else ""
        yield phrase("How many launches does the program make?"), words.sentences(f"{told}.", others)
    yield from ((phrase("What did the program print?"), line[:300]) for line in printed[-_PRINTED_LINES:])


def _names(launches: Sequence[Launched]) -> Iterator[str]:
    """The second launch of one kernel gets _2, and so on."""
    counts: Counter[str] = Counter()
    for launched in launches:
        name = operator_name(launched.call.name)
        counts[name_key(name)] += 1
        yield name if counts[name_key(name)] == 1 else f"{name}_{counts[name_key(name)]}"
