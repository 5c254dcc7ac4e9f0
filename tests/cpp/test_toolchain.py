import errno
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from cpp_operators import write

from tilescope.base import limits, progress
from tilescope.base.errors import OperatorError
from tilescope.cpp.build import cache, toolchain
from tilescope.cpp.build.runtime_build import processor_flags

pytestmark = pytest.mark.cpp


@pytest.fixture
def program(tmp_path, monkeypatch):
    monkeypatch.setenv("TILESCOPE_CACHE", str(tmp_path / "cache"))
    files = {"main.cpp": '#include "a $b.h"\nint main() { return ANSWER; }', "a $b.h": "#define ANSWER 3"}
    return write(tmp_path / "my 算子", files) / "main.cpp"


def build(source):
    return toolchain.build("Building", source, [], "main").path


def test_a_build_is_kept_by_the_content_of_what_it_includes(program):
    first = build(program)
    made = first.stat().st_mtime_ns
    (program.parent / "a $b.h").write_text("#define ANSWER 4")
    assert subprocess.run([build(program)]).returncode == 4
    (program.parent / "a $b.h").write_text("#define ANSWER 3")
    assert (build(program), first.stat().st_mtime_ns) == (first, made)
    assert sorted(file.name for file in program.parent.iterdir()) == ["a $b.h", "main.cpp"]


def test_builds_at_once_agree(program):
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(build, [program] * 4))) == 1


def test_an_entry_that_another_process_publishes_first_is_used(program):
    with cache.drafting() as mine, cache.drafting() as theirs:
        write(mine, {"made": "mine"})
        cache.publish(write(theirs, {"made": "theirs"}), "entry")
        assert (cache.publish(mine, "entry") / "made").read_text() == "theirs"


@pytest.mark.parametrize("damage", ["removed", "truncated", "zeroed"])
def test_a_damaged_entry_is_built_again(program, damage):
    header = cache.folder_of({"a/b.h": "#define ONE 1"}) / "a/b.h"
    for file in (build(program), header):
        size = file.stat().st_size
        file.unlink() if damage == "removed" else os.truncate(file, size // 2)
        if damage == "zeroed":
            os.truncate(file, size)
    assert subprocess.run([build(program)]).returncode == 3
    assert (cache.folder_of({"a/b.h": "#define ONE 1"}) / "a/b.h").read_text() == "#define ONE 1"


def test_a_cache_that_cannot_be_written_is_done_without(program, tmp_path):
    (tmp_path / "cache").write_text("a file is in the way")
    assert subprocess.run([build(program)]).returncode == 3


def test_no_space_anywhere_is_a_sentence(program, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(toolchain, "_run", full)
    with pytest.raises(ValueError, match=r"No space left.*TILESCOPE_CACHE"):
        build(program)


def test_the_entries_used_longest_ago_go_first(program, monkeypatch):
    entries = [cache.folder_of({"file": letter * 1000}) for letter in "abc"]
    for age, entry in zip((20_000, 30_000, 0), entries, strict=True):
        os.utime(entry, (entry.stat().st_mtime - age,) * 2)
    monkeypatch.setattr(limits, "BUILD_CACHE_BYTES", 2500)
    cache.trim()
    assert [entry.exists() for entry in entries] == [True, False, True]


def test_builds_side_by_side_keep_their_order_and_raise_the_first_error(program):
    assert toolchain.side_by_side(lambda: build(program), lambda: 2) == [build(program), 2]
    with pytest.raises(ZeroDivisionError):
        toolchain.side_by_side(lambda: 1, lambda: 1 / 0, lambda: [][0])


@pytest.mark.parametrize(
    ("machine", "cores", "flags"),
    [
        ("x86_64", ["sse2 avx2 f16c fma"] * 2, ("-mavx2", "-mf16c")),
        ("x86_64", ["sse2 avx2 f16c", "sse2 avx2x f16c"], ("-mf16c",)),
        ("x86_64", ["sse2"], ()),
        ("x86_64", [], ()),
        ("aarch64", ["avx2 f16c"], ()),  # as an emulator shows its host's
    ],
)
def test_the_runtime_uses_only_instructions_that_every_core_has(machine, cores, flags, tmp_path, monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: machine)
    (tmp_path / "cpuinfo").write_text("".join(f"processor\t: 0\nflags\t\t: {has}\n\n" for has in cores))
    assert processor_flags(tmp_path / "cpuinfo") == flags
    assert processor_flags(tmp_path / "absent") == ()


def test_a_listener_can_stop_a_build(program):
    def stop(task, done):
        raise KeyboardInterrupt(task)

    with progress.listening(stop), pytest.raises(KeyboardInterrupt, match="Building"):
        build(program)
    assert list(cache.root().iterdir()) == []


@pytest.mark.parametrize("named", ["", "no-such-compiler"])
def test_without_a_compiler_it_says_how_to_get_one(named, monkeypatch, tmp_path):
    monkeypatch.setenv("CXX", named)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(OperatorError, match=r"Install g\+\+"):
        toolchain.compiler()


def test_an_old_compiler_is_refused_by_version_unless_a_later_one_is_beside_it(monkeypatch, tmp_path):
    def install(name, version):
        (write(tmp_path, {name: f"#!/bin/sh\necho '{version}'"}) / name).chmod(0o755)

    monkeypatch.setenv("CXX", "")
    monkeypatch.setenv("PATH", str(tmp_path))
    install("g++", "g++ (crosstool-NG 1.24.0) 10.3.1 20210130")
    with pytest.raises(OperatorError, match=r"11 or later, and .*g\+\+ is version 10.3.1. Install"):
        toolchain.compiler()
    install("g++-12", "g++-12 (Ubuntu 12.3.0-1ubuntu1~22.04) 12.3.0")
    assert toolchain.compiler().command == (str(tmp_path / "g++-12"),)
