"""`python -m benchmarks [GROUP ...]` prints the figures of docs/performance.md."""

import importlib
import sys
import time

GROUPS = ("cpp", "simulation", "huge", "planning", "search", "recording", "browser", "tabs")

if unknown := [group for group in sys.argv[1:] if group not in GROUPS]:
    sys.exit(f"There is no benchmark {unknown[0]!r}. The groups are {', '.join(GROUPS)}.")
for group in sys.argv[1:] or GROUPS:
    start = time.monotonic()
    lines = importlib.import_module(f"benchmarks.{group}").report()
    print(f"## {group} ({time.monotonic() - start:.0f} s)\n", *lines, "", sep="\n", flush=True)
