"""A plan in plain words, for the app, the command line and reports alike."""

from tilescope import parse, words
from tilescope.planning import Plan


def summary(plan: Plan) -> str:
    """One sentence, with no full stop, so that a verdict can follow."""
    stats = plan.stats
    opening = f"{plan.case.operator.label}, key {plan.tiling_key} ({plan.mode}){', edited' if plan.edit else ''}"
    if not stats.cores_used:
        return f"{opening}: no core has anything to store"
    cores = f"{stats.cores_used} of {words.count(plan.case.cores, 'core')} run{'s' * (stats.cores_used == 1)}"
    tiles = (
        f"{words.count(stats.tiles, 'tile')} of "
        f"{'up to ' * bool(stats.tails)}{words.count(stats.largest_tile, 'element')}"
    )
    tails = f", {stats.tails:,} of them {'a tail' if stats.tails == 1 else 'tails'}" if stats.tails else ""
    return f"{opening}: {cores} {tiles}{tails}"


def key_figures(plan: Plan) -> dict[str, str]:
    stats = plan.stats
    about = "about " * stats.estimated
    return {
        "Cores used": f"{stats.cores_used} of {plan.case.cores}",
        "Balance": words.percent(stats.balance),
        "UB filled": words.percent(stats.ub_fill),
        "Median transfer": about + words.size(stats.median_transfer_bytes),
        "Transfers": about + words.large(stats.transfers),
    }


def field_rows(plan: Plan) -> list[dict[str, str]]:
    """The tiling data: each field's name, value and meaning."""
    rows = [("block_dim", plan.block_dim, "Blocks launched, one to a core. Not part of the struct.")]
    rows += [(item.name, plan.tiling[item.name], item.help) for item in plan.fields if item.name in plan.tiling]
    return [{"field": name, "value": parse.as_text(value), "meaning": meaning} for name, value, meaning in rows]


def is_read(plan: Plan, field: str) -> bool:
    """Whether this plan's kernel depends on a field at all."""
    return field == "block_dim" or field in plan.schedule.fields_read
