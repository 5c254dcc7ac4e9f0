"""Estimated time, for comparing plans. It reads only the schedule, and docs/timing.md holds it against measurements."""

from tilescope.cost.model import CAVEAT, Estimate, duration, estimate

__all__ = ["CAVEAT", "Estimate", "duration", "estimate"]
