"""What a recording holds beside its rows: waits, accesses on the chip and call stacks. And how it stays small."""

import json
import resource
import subprocess
import sys

import numpy as np
import pytest
from cpp_operators import case, load_probe, probe, starter
from native_kernels import Snippets

import tilescope
from tilescope.base.errors import TooLarge
from tilescope.base.families import Pipe
from tilescope.cli import main
from tilescope.cpp.run import jobs
from tilescope.schedule.events import Kind

pytestmark = pytest.mark.cpp
X = np.arange(256, dtype=np.float32)
BODIES = {
    "waits": """auto a = Ub<float>(64), d = Ub<float>(64); DataCopy(a, Gm<float>(x), 64);
        SetFlag<HardEvent::MTE2_V>(0);
        WaitFlag<HardEvent::MTE2_V>(0); // !
        Add(d, a, a[32], 8, 2, {1, 1, 1, 1, 2, 2}); Out(y, d, 16);""",
    "pooling": """auto in = Gm<float>(x), out = Gm<float>(y);
        for (int row = 0; row < n - 2; ++row) for (int column = 0; column < n - 2; ++column) { float sum = 0;
            for (int k = 0; k < 9; ++k) { sum += in.GetValue((row + k / 3) * n + column + k % 3); }
            PipeBarrier<PIPE_ALL>(); out.SetValue(column * n + row, sum); }""",
    "scalar loop": "auto a = In<float>(x, 64); for (int i = 0; i < n; ++i) { a.SetValue(i % 7, a.GetValue(i % 64)); }",
}


@pytest.fixture(scope="module")
def snippets():
    return Snippets(BODIES)


def test_a_wait_is_an_edge_with_its_line_and_each_operand_an_access(snippets):
    recording = snippets.run("waits", X, 16).recording
    graph = recording.graph
    assert graph.ops["pipe"].tolist() == [Pipe.MTE2, Pipe.V, Pipe.MTE3]
    assert graph.edges[["signal", "wait"]].tolist() == [(0, 1), (1, 2), (0, 2)]
    assert snippets.text.split("\n")[recording.sites[graph.edges["site"][0]].line - 1].endswith("// !")
    of_add = graph.accesses[graph.accesses["op"] == 1][["writes", "offset", "bursts", "length", "stride"]]
    assert of_add.tolist() == [(0, 0, 2, 32, 64), (0, 128, 2, 32, 64), (1, 256, 1, 64, 0)]


def test_scalar_accesses_merge_in_whatever_order_they_come(snippets):
    image = np.random.default_rng(0).integers(0, 9, (224, 224)).astype(np.float32)
    result = snippets.run("pooling", image, image.size, n=224, max_events=100)
    assert result.recording.rows[["kind", "offset", "bursts", "length", "stride"]].tolist() == [
        (Kind.SCALAR_LOAD, 0, 1, 4 * 224 * 224, 0),
        (Kind.SCALAR_STORE, 0, 222, 4 * 222, 4 * 224),
    ]
    assert result.recording.graph.ops["work"].tolist() == [9 * 222**2, 222**2]
    assert result.y.reshape(224, 224)[5, 7] == image[7:10, 5:8].sum()
    assert len(snippets.run("scalar loop", X, 8, n=50_000).recording.rows) == 3


def test_a_finding_in_a_shared_function_gives_the_lines_that_called_it(tmp_path, capsys):
    helper = "__aicore__ inline void Put(GM_ADDR y, int at) {\n((__gm__ float*)y)[at] = 1; }\n"
    helper += "__attribute__((always_inline)) inline void Last(GM_ADDR y) {\nPut(y, 8); }\n"
    kernel = "for (int at = 0; at < 8; ++at) { Put(y, at); }\nLast(y);"
    probe(tmp_path, files={"op_kernel/put.h": helper}, head='\n#include "put.h"\n', kernel=kernel)
    command, callers = ["run", "probe", "8", "--ops", str(tmp_path)], ["op_kernel/put.h:4", "op_kernel/probe.cpp:8"]
    assert main([*command, "--json"]) == 1
    found = json.loads(capsys.readouterr().out)["findings"][0]
    assert (found["name"], found["source"], found["callers"]) == ("write_out_of_bounds", "op_kernel/put.h:2", callers)
    main(command)
    assert f"op_kernel/put.h:2, called from {', from '.join(callers)}" in capsys.readouterr().out


def test_a_run_that_a_limit_stops_keeps_the_faults_that_it_has_met(tmp_path, monkeypatch):
    kernel = """GET_TILING_DATA_WITH_STRUCT(Data, data, tiling); GlobalTensor<float> in;
    in.SetGlobalBuffer((__gm__ float*)x); LocalTensor<float> a(TPosition::VECCALC, 0, 8);
    for (int i = 0; i < data.total - 8; ++i) { DataCopy(a, in[i - data.total % 2], 8); PipeBarrier<PIPE_ALL>(); }"""
    load_probe(tmp_path, kernel=kernel)
    launch = jobs.Launch
    monkeypatch.setattr(jobs, "Launch", lambda *parts: launch(*parts, max_events=1000))
    report = tilescope.run(case([5001])).report
    assert report.faults == ["read_out_of_bounds"] and "1,000 events" in report.unchecked["unwritten_output"]
    with pytest.raises(TooLarge, match="1,000 events"):
        tilescope.check(tilescope.plan(case([5000])))


def test_a_kernel_runs_under_a_limit_on_address_space(tmp_path):
    def limited():
        resource.setrlimit(resource.RLIMIT_AS, (16 * 2**30, 16 * 2**30))

    command = [sys.executable, "-m", "tilescope", "run", "add_custom", "300,1001", "--ops", starter(tmp_path)]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=limited, check=False)
    assert done.returncode == 0 and "Verdict: " in done.stdout, done.stdout + done.stderr
