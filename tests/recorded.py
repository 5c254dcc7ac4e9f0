"""The cases recorded from CANN's C++ running on a CPU."""

import gzip
import json
from pathlib import Path

FOLDER = Path(__file__).parent / "reference"


def files(kind):
    return sorted(path.name.removesuffix(".jsonl.gz") for path in FOLDER.glob(f"*-{kind}.jsonl.gz"))


def records(name):
    with gzip.open(FOLDER / f"{name}.jsonl.gz", "rt") as file:
        return [json.loads(line) for line in file]
