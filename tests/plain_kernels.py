"""Writes and loads small plain kernels, and the textbook ones with a bug planted in them."""

import textwrap
from pathlib import Path

from own_operators import ROOT, line_of

import tilescope

_FILE = """import numpy as np
from tilescope.authoring import *

def tiling(case, why):
    return Tiling({blocks}, dict(size=case.sizes["x"]), workspace_bytes={workspace})

@plain_kernel
def kernel(core):
    size = core.tiling["size"]
    x, y = core.buffer("x", 64), core.buffer("y", 64)
{body}

OP = Operator(name="mine", tiling=tiling, kernel=kernel, examples=dict(one={example}),
              dtypes=["float32", "float16", "bfloat16", "int32", "uint8"], chip="910B2", {declared})
"""


class Loaded:
    def __init__(self, source, op):
        Path("mine.py").write_text(source)
        tilescope.load_operators("mine.py")
        self.source, self.op = source, op

    def run(self, x=(20,), data=None, edit=None, **case):
        return tilescope.run(tilescope.plan({"op": self.op, "inputs": {"x": x}} | case, edit), data)

    def line(self, text):
        return f"mine.py:{line_of(text, self.source)}"


def kernel(body, declared="", blocks=1, workspace=0, example='{"inputs": {"x": [20]}}'):
    body = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    declared += ", " * bool(declared) + "workspace=Workspace()" if workspace else ""
    return Loaded(
        _FILE.format(body=body, declared=declared, blocks=blocks, workspace=workspace, example=example), "mine"
    )


def planted(op, *changes):
    source = (ROOT / "ops" / f"{op}.py").read_text(encoding="utf-8")
    for old, new in changes:
        assert old in source
        source = source.replace(old, new)
    return Loaded(source, op)


def errors(run):
    return {finding.name: finding for finding in reversed(run.report.of("error"))}
