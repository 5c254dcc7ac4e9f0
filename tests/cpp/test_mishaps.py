"""Ordinary mishaps around a C++ operator: a missing header, a typo, a signal, another Python."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from cpp_operators import COPY, case, change, probe, write

import tilescope
from tilescope.base.errors import OperatorError
from tilescope.cli import main
from tilescope.cpp.build import toolchain
from tilescope.cpp.build.includes import Includes
from tilescope.cpp.build.vendor_headers import is_vendors
from tilescope.cpp.companion import Companion, read_companion
from tilescope.cpp.run import process

# It drops the last element if its header says so.
CONFIGURED = {
    "head": '#include "kernel_config.h"\n',
    "kernel": COPY.replace("i < data.total", "\n#ifdef SHORT\n1 +\n#endif\ni < data.total"),
}
COPIES = "def definition(case, x):\n    return x\n"


def verdict():
    return tilescope.run(case()).report.verdict


@pytest.mark.cpp
def test_a_missing_header_is_refused_by_name_until_it_appears(tmp_path, capsys):
    folder = probe(tmp_path / "probe", **CONFIGURED)
    assert main(["run", "probe", "8", "--ops", str(folder)]) == 2
    assert "op_kernel/probe.cpp:4 includes kernel_config.h, which is not found" in capsys.readouterr().err
    write(tmp_path, {"kernel_config.h": "#define SHORT"})
    assert "unwritten output" in verdict()


@pytest.mark.cpp
def test_only_a_header_that_is_really_read_must_exist(tmp_path, capsys):
    before = (
        '}\n#if __has_include("local.h") || 0\n#include "local.h"\n#error\n#endif\n#include "gone.h"\nnamespace a {'
    )
    folder = probe(tmp_path / "probe", before=before)
    assert main(["plan", "probe", "8", "--ops", str(folder)]) == 2
    assert "includes gone.h" in capsys.readouterr().err
    change(folder / "op_host/probe.cpp", "gone.h", "tiling/tiling_api.h")
    assert main(["plan", "probe", "8", "--ops", str(folder)]) == 0


def test_the_vendor_s_headers_are_told_from_names_that_users_choose():
    theirs = "kernel_operator.h kernel_utils.h lib/matmul_intf.h lib/math/sin.h util/math_util.h ../inc/platform.h"
    theirs += " aclnnop/aclnn_new.h lib/new_intf.h asc_fp4.h op_new_context_builder.h kernel_fp4_e2m1.h base/new_pub.h"
    own = "kernel_config.h kernel_add.h config.h utils/config.h lib/sizes.h ../inc/sizes.h tiling/sizes.h my_utils.h"
    assert all(map(is_vendors, theirs.split())) and not any(map(is_vendors, own.split()))


def test_an_installed_toolkit_tells_its_own_headers(tmp_path, monkeypatch):
    write(tmp_path, {"include/novel/thing.h": "", "include/novel/types.h": ""})
    assert not is_vendors("novel/thing.h")
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path))
    assert is_vendors("novel/thing.h") and not is_vendors("novel/other.h") and not is_vendors("types.h")


@pytest.mark.parametrize(
    "text", ["def defintion(case, x): return x", "Definition = abs", "from numpy import abs as definitions"]
)
def test_a_near_miss_in_the_companion_is_named(text, tmp_path):
    write(tmp_path, {"a.py": f"defines = []\n{text}"})
    with pytest.raises(OperatorError, match=r"a.py, line 2: nothing reads \w+. Did you mean definition\?"):
        read_companion(tmp_path / "a.py", Companion)


def test_a_helper_with_a_like_name_is_no_near_miss(tmp_path):
    write(tmp_path, {"a.py": "def output_shape(x): return x\ndef definition(case, x): return output_shape(x)"})
    assert read_companion(tmp_path / "a.py", Companion).definition(None, 3) == 3


@pytest.mark.cpp
def test_a_module_that_the_companion_imports_is_followed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    files = {"golden_ref.py": f"from golden_parts import gain\n{COPIES[:-1]} * gain", "golden_parts.py": "gain = 1"}
    write(tmp_path, files | {"probe.tilescope.py": "from golden_ref import definition"})
    tilescope.load_operators(probe(tmp_path / "probe"))
    assert verdict() == "no faults"
    write(tmp_path, {"golden_parts.py": "gain = -1"})
    assert verdict() == "wrong output"


@pytest.mark.cpp
@pytest.mark.parametrize("variable", ["CPATH", "CPLUS_INCLUDE_PATH"])
def test_a_header_that_the_environment_finds_is_followed(variable, tmp_path, monkeypatch):
    files = {"one/answer.h": '#include "inner.h"', "one/inner.h": "#define N 1", "two/answer.h": "#define N 3"}
    source = write(tmp_path, files | {"op/main.cpp": '#include "answer.h"\nint main() { return N; }'}) / "op/main.cpp"

    def answer():
        return subprocess.run([toolchain.build("", source, [], "main").path]).returncode

    monkeypatch.setenv(variable, str(tmp_path / "one"))
    assert answer() == 1 and tmp_path / "one/inner.h" in Includes([source], []).watched
    write(tmp_path, {"one/inner.h": "#define N 2"})
    assert answer() == 2
    monkeypatch.setenv(variable, str(tmp_path / "two"))
    assert answer() == 3


@pytest.mark.cpp
def test_a_save_that_keeps_the_size_and_the_time_is_seen(tmp_path):
    header = probe(tmp_path / "probe", files={"op_kernel/kernel_config.h": "#define WHOLE"}, **CONFIGURED)
    tilescope.load_operators(header)
    header /= "op_kernel/kernel_config.h"
    before = header.stat()
    assert "unwritten" not in verdict()
    header.write_text("#define SHORT")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "unwritten output" in verdict()


@pytest.mark.cpp
@pytest.mark.parametrize("companion", ["all/link.tilescope.py", "elsewhere/probe.tilescope.py"])
def test_an_operator_that_is_a_link_is_checked(companion, tmp_path):
    probe(tmp_path / "all/other", op_type="Other")
    (tmp_path / "all/link").symlink_to(probe(tmp_path / "elsewhere/probe"))
    (tmp_path / "all/loop").symlink_to(tmp_path)
    write(tmp_path, {companion: "definition = lambda case, x: -x"})
    assert tilescope.load_operators(tmp_path / "all") == ["probe", "other"]
    assert tilescope.run(case()).findings[0].source.startswith("op_kernel/") and verdict() == "wrong output"


def test_without_linux_it_says_where_cpp_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(OperatorError, match=r"need Linux.*macOS"):
        tilescope.load_operators(probe(tmp_path))


@pytest.mark.parametrize("in_the_c_library", [True, False])
def test_a_worker_starts_without_memfd_create(in_the_c_library, monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    if not in_the_c_library:
        monkeypatch.setattr(process.ctypes, "CDLL", lambda name: None)
    worker = process.Worker(["sh", "-c", 'read number; cat "/proc/self/fd/$number"'])
    with worker.exchange("", 60) as channel:
        os.write(channel.shared_memory_fd, b"shared\n")
        channel.send(b"%d\n" % channel.shared_memory_fd)
        assert channel.line() == b"shared"
    worker.stop()


# Its worker starts a child, and both would go on for long. It says the child's number, and then waits for a line.
WAITS = """
from tilescope.cpp.run.process import Worker
with Worker(["sh", "-c", "sleep 600 & echo $!; sleep 2.8; echo done; wait"]).exchange("", 2.5) as channel:
    print(channel.line().decode(), flush=True)
    print(channel.line().decode())
"""


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_the_command(ending):
    with subprocess.Popen([sys.executable, "-c", WAITS], stdout=subprocess.PIPE) as command:
        child = int(command.stdout.readline())
        assert is_running(child)
        command.send_signal(ending)
    assert any(time.sleep(0.05) or not is_running(child) for _ in range(200))


def test_time_spent_suspended_is_no_hang():
    with subprocess.Popen([sys.executable, "-c", WAITS], stdout=subprocess.PIPE) as command:
        command.stdout.readline()
        command.send_signal(signal.SIGSTOP)
        time.sleep(3)
        command.send_signal(signal.SIGCONT)
        assert command.stdout.read() == b"done\n"
