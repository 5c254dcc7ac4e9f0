"""`python -m benchmarks [PART ...]` prints the tables of docs/performance.md."""

import importlib
import sys

PARTS = ("simulation", "huge", "planning", "search", "recording", "native", "browser", "tabs")

for part in sys.argv[1:] or PARTS:
    if part not in PARTS:
        sys.exit(f"There is no benchmark {part!r}. The parts are {', '.join(PARTS)}.")
    print(f"## {part}\n", *importlib.import_module(f"benchmarks.{part}").report(), "", sep="\n", flush=True)
