"""Runs a program as a sanitizer would, and checks each of its launches as a plan."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from tilescope.base import limits, words
from tilescope.base.dtypes import numpy_dtype
from tilescope.base.errors import BadInput
from tilescope.cpp.programs.building import BuiltProgram
from tilescope.cpp.programs.calls import Launched
from tilescope.cpp.programs.process import Surroundings
from tilescope.cpp.programs.replanning import under_plan
from tilescope.cpp.programs.replaying import Replayed, operator_name, operator_of
from tilescope.cpp.programs.roles import Roles
from tilescope.cpp.programs.running import Assumed, Planned, UnwrittenCopy, run_program
from tilescope.cpp.programs.sources import PathLike, ProgramSource
from tilescope.cpp.run.jobs import HostFault
from tilescope.engine.checking import check_faults
from tilescope.host.planning import Plan, plan
from tilescope.model import matmul_plans
from tilescope.model.case import Case
from tilescope.model.diagnostics import Finding, Report
from tilescope.model.finding_kinds import SEVERITIES
from tilescope.model.matmul_plans import AssumedPlan
from tilescope.model.premises import Cause, Reason
from tilescope.model.unwritten import Junk
from tilescope.verify.doubts.matmul_plan import Trial, weighed
from tilescope.verify.tolerance import ROUNDING, Tolerance, beyond, median_size

_OF_LOSSES = ("unwritten_output", "uninitialised_read", "truncated_copy")
_ROUNDINGS = 16  # by which the sums of two plans may differ
_NO_LAUNCH = Reason(Cause.INCONCLUSIVE, "The program launched no kernel.")


def plan_of(launched: Launched) -> Plan:
    operator = operator_of(operator_name(launched.call.name), Replayed(Roles(launched)))
    chip = launched.call.chip
    return plan(Case(operator, cores=chip.cores, ub_bytes=chip.ub_bytes, soc=chip.name))


class Execution:
    """A program, and once `findings` has been run through, what came of it."""

    def __init__(
        self,
        paths: Sequence[PathLike],
        soc: str | None = None,
        defines: Sequence[str] = (),
        include_folders: Sequence[PathLike] = (),
        constants: Mapping[str, object] | None = None,
    ) -> None:
        self.program = program = ProgramSource.of(paths, soc, defines, include_folders).with_constants(constants or {})
        if not program.has_main:
            kernels = f", or launch {words.listed(program.kernels, 'or')} from Python with tilescope.kernel(...)"
            files = words.listed(file.name for file in program.files)
            raise BadInput(f"There is no main() in {files}. Name its file too{kernels if program.kernels else ''}.")
        self.launches, self.matmul_plan = 0, ""
        self._matmuls: list[Planned] = []
        self.assumptions: dict[str, None] = {}
        self._found: dict[object, Finding] = {}
        self._unchecked: dict[str, Reason] = {}
        self.build = cache(partial(BuiltProgram, program))

    def findings(self, arguments: Sequence[str], fill: Junk, show: Callable[[str], object]) -> Iterator[Finding]:
        """Each new one, as the program runs. `show` is given what the kernels print."""
        checked: dict[int, Launched] = {}  # the last of each site
        for event in run_program(self.build(), Surroundings(arguments, matmul_plan=self.matmul_plan), fill):
            found: list[Finding] = []
            match event:
                case Launched():
                    self.launches += 1
                    show(event.ran.printed)
                    found = [] if _repeats(event, checked.get(event.call.site)) else self._checked(event)
                    checked[event.call.site] = event
                case UnwrittenCopy(launched):
                    found = [_at_copy(one, launched) for one in self._checked(launched) if one.name in _OF_LOSSES]
                case HostFault(name, message, site, severity):
                    found = [Finding.of(name, message, 1, "calls", severity=severity, **site.place)]
                case Assumed(what):
                    self.assumptions[what] = None
                case Planned():
                    self._matmuls.append(event)
                    if ours := matmul_plans.assumed_plans([event])[matmul_plans.for_host(self.matmul_plan)[0] :]:
                        self.assumptions[f"GetTiling at {event.source} gives {ours[0]}"] = None
            for finding in found:
                key = finding.name, finding.severity, finding.source, finding.tensor
                if self._found.setdefault(key, finding) is finding:
                    yield finding
        matmul_plans.check_was_taken(self.matmul_plan, self._matmuls)

    def _checked(self, launched: Launched) -> list[Finding]:
        """Whether values are right is the program's own business."""
        report = check_faults(plan_of(launched), limits.SIMULATED_ELEMENTS)
        self._unchecked |= {name: why for name, why in report.unchecked.items() if name != "wrong_output"}
        findings = [finding for finding in report.findings if finding.name != "wrong_output"]
        errors = [finding for finding in findings if finding.severity == "error"]
        for call in () if self.matmul_plan.isdigit() else reversed(self._matmuls):
            if trials := _under_other_plans(launched, matmul_plans.assumed_plans([call]), errors):
                return weighed(findings, trials)[0]
        return findings

    @property
    def report(self) -> Report:
        findings = sorted(self._found.values(), key=lambda finding: SEVERITIES.index(finding.severity))
        return Report(findings, self._unchecked if self.launches else {"launches": _NO_LAUNCH})


def _under_other_plans(launched: Launched, plans: Sequence[AssumedPlan], errors: Sequence[Finding]) -> list[Trial]:
    """Empty unless the launch holds the first of these plans, and so can be run with the others."""
    trials: list[Trial] = []
    for assumed in plans[1:]:
        if call := under_plan(launched.call, plans[0], assumed):
            other = Launched(call, call.run({}), launched.wanted, launched.copied_at)
            report = check_faults(plan_of(other), limits.SIMULATED_ELEMENTS)
            # The host may have sized its workspace for the plan that it got.
            workspace = None if call.workspace is None else call.buffers[call.workspace].name
            if not any(one.name.endswith("out_of_bounds") and one.tensor == workspace for one in report.of("error")):
                met = [one for one in report.of("error") if one.name != "wrong_output"]
                trials.append((assumed, met or ([] if errors else list(_changed_results(launched, other)))))
    return trials and [(plans[0], errors), *trials]


def _changed_results(launched: Launched, other: Launched) -> Iterator[Finding]:
    for at, dtype in enumerate(launched.dtypes):
        ours, theirs = (one.ran.states[at].data for one in (launched, other))
        if ours is not None and theirs is not None and at != launched.call.workspace:
            expected, got = (data.view(numpy_dtype(dtype)) for data in (ours, theirs))
            tolerance = Tolerance(_ROUNDINGS * ROUNDING.get(dtype, 0))
            if count := int(beyond(got, expected, tolerance, median_size(expected)).sum()):
                name, source = launched.call.buffers[at].name, plan_of(launched).schedule.source
                message = f"The same inputs then change {words.count(count, 'element')} of {name}."
                yield Finding.of("wrong_output", message, count, "elements", source=source)


def _repeats(launched: Launched, earlier: Launched | None) -> bool:
    """As the launches of a benchmark's loop do."""
    if earlier is None or launched.ran.recording.faults or not launched.ran.recording.is_like(earlier.ran.recording):
        return False
    sizes, earlier_sizes = ([buffer.n_bytes for buffer in one.call.buffers] for one in (launched, earlier))
    return (sizes, launched.ran.recording.buffers) == (earlier_sizes, earlier.ran.recording.buffers)


def _at_copy(finding: Finding, launched: Launched) -> Finding:
    """A gap is no fault until it is copied back."""
    names = Roles(launched).names
    copy = next((site for at, site in launched.copied_at.items() if names.get(at) == finding.tensor), None)
    if finding.name != "unwritten_output" or copy is None:
        return finding
    return replace(finding, **copy.place)
