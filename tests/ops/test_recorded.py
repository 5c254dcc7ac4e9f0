import json

import pytest
from recorded import files, records

from tilescope.formats.records import Entry, attempt

ADDRESS_FAULTS = {"ub_overflow", "read_out_of_bounds", "write_out_of_bounds", "unwritten_output", "write_overlap"}


def ours(record, **options):
    entry = Entry(record["id"], record["case"], record.get("edit"), record.get("data"))
    return attempt(entry, **options).record


@pytest.mark.parametrize("name", files("plans"))
def test_plans(name):
    for record in records(name):
        made = ours(record)
        assert made["case"] == record["case"], record["id"]
        assert made.get("plan") == record.get("plan"), (record["id"], made.get("rejected"))
        assert ("rejected" in made) == ("rejected" in record), record["id"]


@pytest.mark.parametrize("name", files("kernels"))
def test_kernels(name):
    for record in records(name):
        made = ours(record, run_kernel=True, with_transfers="transfers" in record.get("kernel", {}))
        assert made.get("kernel") == record.get("kernel"), (record["id"], made.get("rejected"))


@pytest.mark.parametrize("name", files("edits"))
def test_edits(name):
    for record in records(name):
        made = ours(record, run_kernel=True)
        assert "kernel" in made, (record["id"], made.get("rejected"))
        made["kernel"]["faults"] = [fault for fault in made["kernel"]["faults"] if fault in ADDRESS_FAULTS]
        assert {key: made["kernel"][key] for key in record["kernel"]} == record["kernel"], record["id"]


@pytest.mark.parametrize("name", files("values"))
def test_values_bit_for_bit(name):
    for record in records(name):
        made = ours(record, run_kernel=True)
        assert json.dumps(made["y"]) == json.dumps(record["y"]), record["id"]  # as text, so that -0.0 is not 0.0
        assert made["kernel"]["faults"] == [], record["id"]
