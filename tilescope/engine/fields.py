"""Values that do not fit their tiling fields."""

from collections.abc import Iterator

from tilescope.base.blame import source_line_of
from tilescope.host.planning import Plan
from tilescope.model.diagnostics import Finding


def field_findings(plan: Plan) -> Iterator[Finding]:
    for overflow in plan.overflows:
        advice = "Declare the field wider, or make the tiling refuse cases of this size."
        source = source_line_of(plan.case.operator.tiling)
        yield Finding("integer_overflow", "error", overflow.message, advice, 1, "fields", source=source)
