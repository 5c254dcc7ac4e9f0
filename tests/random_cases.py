"""Seeded cases and edits, small enough to list every transfer, on budgets small enough to reach every mode."""

import random

import tilescope
from tilescope import Rejected

MAIN = ("prelu", "upsample_nearest", "round", "minimum", "fill")


def _size(rng, most):
    return max(1, min(most, round(2 ** rng.uniform(0, most.bit_length())) + rng.choice((-1, 0, 0, 1))))


def _shape(rng, rank, elements):
    shape = []
    for _ in range(rank):
        shape.append(_size(rng, max(1, elements if rng.random() < 0.4 else min(elements, 6))))
        elements //= shape[-1]
    rng.shuffle(shape)
    return shape


def random_case(rng, op):
    operator = tilescope.operators()[op]
    shape = _shape(rng, rng.randint(1, 7 if len(operator.inputs) == 2 and op != "prelu" else 4), 40_000)
    case = {
        "op": op,
        "dtype": rng.choice(operator.dtypes),
        "cores": _size(rng, 48),
        "ub_bytes": 2048 + _size(rng, 2**17),
    }
    if op == "fill":
        return case | {"attrs": {"dims": shape, "value": 1}}
    if op == "prelu":
        return case | {"inputs": {"x": shape} | ({"weight": [1]} if rng.random() < 0.15 else {})}
    if op == "upsample_nearest":
        layout = rng.choice(("NHWC", "NHWC", "NCHW", "NLC"))
        channels = rng.choice((1, 3, 8, 100, 2500, 9000))
        n, h, w = _shape(rng, 3, max(4, 20_000 // channels))
        _, *size = _shape(rng, 3, max(6, 20_000 // channels // n))
        x = {"NHWC": [n, h, w, channels], "NCHW": [n, min(channels, 5), h, w], "NLC": [n, w, channels]}[layout]
        attrs = {"format": layout, "output_size": size, "exact": rng.random() < 0.5, "scale_w": rng.choice((0, 0, 1.3))}
        return case | {"inputs": {"x": x}, "attrs": attrs, "ub_bytes": 196352}
    if len(operator.inputs) == 2:
        owners = [rng.choice(("x1", "x2", "x1 x2")) for _ in shape]
        pairs = list(zip(shape, owners, strict=True))
        return case | {"inputs": {name: [n if name in who else 1 for n, who in pairs] for name in ("x1", "x2")}}
    return case | {"inputs": {"x": shape}, "attrs": {"decimals": rng.randint(-11, 4)} if op == "round" else {}}


def plans(op, count, seed=0):
    rng = random.Random(f"{op} {seed}")
    while count:
        try:
            yield tilescope.plan(random_case(rng, op))
            count -= 1
        except Rejected:
            continue


def random_edit(rng, plan, wild=False):
    def changed(value):
        if isinstance(value, list):
            at = rng.randrange(len(value))
            return [*value[:at], changed(value[at]), *value[at + 1 :]]
        if isinstance(value, bool):
            return not value
        if isinstance(value, float):
            return rng.choice((0.0, -1.0, "nan", "inf", 1e30) if wild else (value * 2, value / 3))
        if wild:
            return rng.choice((0, -1, 1, -value, 2**15 - 1, 10**6, 2**31 - 1, 2**40, 2**62, -(2**63), value * 1000))
        return max(0, rng.choice((value + 1, value - 1, value * 2, value // 2, value + 8)))

    fields = plan.tiling | {"block_dim": plan.block_dim}
    return {name: changed(fields[name]) for name in rng.sample(sorted(fields), rng.randint(1, 2))}
