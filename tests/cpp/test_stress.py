"""Damaged sources never raise more than a refusal, and a worker that is killed midway is started again."""

import os
import signal
import threading
import time
from contextlib import suppress

import pytest
from cpp_operators import COPY, HOST, KERNEL, case, errors, load_probe, write
from hypothesis import given, settings
from hypothesis import strategies as st

import tilescope
from tilescope.cpp.cases import own_tests
from tilescope.cpp.opdef.folders import find_folders

TESTS = """
int64_t axes[] = {1, 0}; std::vector<int64_t> xShape = {rows, 2 * 3}; const int64_t rows = 4;
gert::TilingContextPara para("Probe", {{{{4, 6}, {4, 6}}, ge::DT_FLOAT16, ge::FORMAT_ND, true, axes}},
    {{{{6}, {6}}, ge::DT_FLOAT16}}, {OpAttr("scale", AnyValue::CreateFrom<float>(2.5f))}, &info);
CreateAclTensor(xData, xShape, &xAddress, aclDataType::ACL_FLOAT16, &x);
y = aclCreateTensor(xShape.data(), 2, ACL_FLOAT, nullptr); list = aclCreateTensorList(both, 2);
aclnnProbeGetWorkspaceSize(x, list, 2.5, y, &size, &executor);
x = np.random.uniform(1, 100, [8, 48]).astype(np.float16)
"""
pieces = st.sampled_from([*"(){}[]<>,;*&\\\"'#=\n-", "", "/*", "1e999", "9" * 5000, "\x00", "²", "形状", "{}", "#if"])
damage = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30), pieces), max_size=6)


def damaged(text, changes):
    for share, dropped, piece in changes:
        at = int(share * len(text))
        text = text[:at] + piece + text[at + dropped :]
    return text


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(changes=damage)
def test_reading_a_damaged_folder(changes, tmp_path_factory):
    files = {"op_host/a.cpp": HOST.replace("{op_type}", "Probe"), "op_kernel/a.cpp": KERNEL, "tests/a.cpp": TESTS}
    folder = write(tmp_path_factory.mktemp("op"), {name: damaged(text, changes) for name, text in files.items()})
    assert all(min(given.shape, default=0) >= 0 for sample in own_tests.samples(folder) for given in sample.arguments)
    for found in find_folders(folder):
        with suppress(tilescope.Rejected):
            assert found.entry("A2").line >= 1


@pytest.mark.cpp
def test_a_worker_that_is_killed_midway(tmp_path):
    note = tmp_path / "pid"
    waits = f"""{COPY}
    if (data.total == 9) {{ FILE* f = fopen("{note}", "w"); fprintf(f, "%d\\n", getpid()); fclose(f); sleep(60); }}"""
    load_probe(tmp_path / "op", head="#include <unistd.h>\n#include <cstdio>\n", kernel=waits)
    usual = errors(tilescope.run(case([8]))).keys()
    assert usual == {"not_device_code"}  # it calls the C library

    def kill():
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            if note.exists() and note.read_text().endswith("\n"):
                return os.kill(int(note.read_text()), signal.SIGKILL)
            time.sleep(0.02)
        return None

    killer = threading.Thread(target=kill)
    killer.start()
    killed = tilescope.run(case([9]))
    assert errors(killed).keys() - usual == {"crash"} and "wrong_output" in killed.unchecked
    killer.join()
    assert errors(tilescope.run(case([10]))).keys() == usual
