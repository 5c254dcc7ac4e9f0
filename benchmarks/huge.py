"""The plan, key figures, UB bar and both heatmaps: 2^40 elements against 2^20."""

from functools import partial
from typing import Any

import tilescope
from benchmarks.measure import afresh, cpu_seconds, peak_megabytes, table
from tilescope import figures
from tilescope.views import describe


def _case(op: str, *shapes: list[int], **attrs: object) -> dict[str, Any]:
    names = [item.name for item in tilescope.operators()[op].inputs]
    return {"op": op, "inputs": dict(zip(names, shapes, strict=False)), "attrs": attrs}


def _upsample(x: list[int], *size: int, **attrs: object) -> dict[str, Any]:
    return _case("upsample_nearest", x, output_size=size, **attrs)


def _pairs() -> dict[str, list[dict[str, Any]]]:
    steps = (1, 2**10)  # two factors of it take 2^20 to 2^40
    return {
        "PReLU, mode 0": [_case("prelu", [1024 * n, 1024 * n], [1]) for n in steps],
        "PReLU, mode 1": [_case("prelu", [2**14 * n * n, 16, 4]) for n in steps],
        "PReLU, mode 2": [_case("prelu", [4 * n, 16, 2**14 * n]) for n in steps],
        "PReLU, mode 3": [_case("prelu", [1, 4, 2**18 * n * n]) for n in steps],
        "PReLU, mode 4": [_case("prelu", [1040 * n * n, 63, 16]) for n in steps],
        "PReLU, mode 5": [_case("prelu", [16 * n, 4096 * n, 16]) for n in steps],
        "PReLU, mode 6": [_case("prelu", [1024 * n * n, 1024]) for n in steps],
        "UpsampleNearest, key 1000": [_upsample([1, 32 * n, 8192 * n, 1], 64 * n, 16384 * n) for n in steps],
        "UpsampleNearest, key 1001": [_upsample([n, 128 * n, 128, 16], 256 * n, 256) for n in steps],
        "UpsampleNearest, key 1002": [
            _upsample([1, 32, 32, 256], 64, 64),
            _upsample([64, 2048, 2048, 1024], 4096, 4096),
        ],
        "UpsampleNearest, key 1002, sampled": [_upsample([1, 1, 4096, 2], 32 * n, 16384 * n) for n in steps],
        "UpsampleNearest, key 1003": [
            _upsample([1, 16, 128 * n, 128 * n], 256 * n, 256 * n, format="NCHW") for n in steps
        ],
        "Round": [_case("round", [2**20 * n * n]) for n in steps],
        "Fill": [_case("fill", dims=[1024 * n, 1024 * n]) for n in steps],
        "Minimum, one axis": [_case("minimum", [2**20 * n * n], []) for n in steps],
        "Minimum, two axes": [_case("minimum", [1024 * n, 1024 * n], [1024 * n]) for n in steps],
        "Minimum, eight axes": [_case("minimum", [a, 1] * 4, [1, b] * 4) for a, b in ((4, 8), (32, 32))],
        "Textbook Add": [_case("textbook_add", [2**20 * n * n]) for n in steps],
    }


def _draw(case: dict[str, Any]) -> list[Any]:
    plan = tilescope.plan(case)
    describe.key_figures(plan)
    return [figures.per_core(plan), figures.per_tile(plan), figures.ub_bar(plan)]


def _row(name: str, cases: list[dict[str, Any]]) -> list[str]:
    small, huge = cpu_seconds(*(partial(_draw, case) for case in cases))
    payload = max(len(figure.to_json()) for case in cases for figure in _draw(case))
    memory = peak_megabytes(partial(_draw, cases[1]))
    return [
        name,
        f"{1000 * small:.0f} ms",
        f"{1000 * huge:.0f} ms",
        f"{huge / small:.1f}",
        f"{memory:.0f} MB",
        f"{payload // 1000} kB",
    ]


def report() -> list[str]:
    header = ("Case", "2^20", "2^40", "Ratio", "Memory", "Largest figure")
    return table(header, (afresh(_row, *pair) for pair in _pairs().items()))
