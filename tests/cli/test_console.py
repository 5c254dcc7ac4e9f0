"""The command line on a console that is not Linux's UTF-8 one. Windows is simulated: nothing here ran on it."""

import io
import os
import subprocess
import sys

import pytest

from tilescope.base import limits
from tilescope.cli import main

FILE = "id,op,x\n第一层,prelu,1x64x14x14\n第一层,prelu,1x64x14x14\n"


def on_windows(monkeypatch, encoding, *words):
    """Standard output and error as a redirected Windows program has them: in a code page, and with CR LF for LF."""
    streams = [io.TextIOWrapper(io.BytesIO(), encoding, newline="\r\n", write_through=True) for _ in range(2)]
    monkeypatch.setattr(sys, "stdout", streams[0])
    monkeypatch.setattr(sys, "stderr", streams[1])
    main(words)
    return [stream.buffer.getvalue().decode(encoding) for stream in streams]


@pytest.fixture
def file(tmp_path):
    (tmp_path / "cases.csv").write_text(FILE, "utf-8")
    return str(tmp_path / "cases.csv")


def test_a_gbk_console_gets_stand_ins_for_the_signs_that_it_lacks(monkeypatch, file):
    out, _ = on_windows(monkeypatch, "gbk", "cases", file)
    assert "第一层" in out and " us" in out and "\\" not in out
    _, err = on_windows(monkeypatch, "gbk", "plan", "round", "8", "--ub", "2µ")
    assert "'2u' is not a size" in err


def test_csv_lines_end_in_one_cr_lf(monkeypatch, file):
    for words in (["cases", file, "--csv"], ["sweep", "round", "8", "--vary", "cores=1:3", "--csv", "points"]):
        out, _ = on_windows(monkeypatch, "cp1252", *words)
        assert out.count("\r\n") == out.count("\r") == out.count("\n") > 1


def test_an_id_cannot_steer_the_terminal(tmp_path, capsys):
    (tmp_path / "cases.csv").write_text("id,op,x\n\x1b[2J\x9b1m\u202e=a,abs,8\n\x07=1,abs,9\n\x1b[1m,conv,9\n", "utf-8")
    for words in (["cases", "--csv"], ["cases"], ["cases", "--json"], ["run", "--cases"]):
        main([*words, str(tmp_path / "cases.csv")])
        out = capsys.readouterr().out
        assert "[2J" in out and all(line.isprintable() for line in out.splitlines())
        assert "--csv" not in words or ",' =1," in out


@pytest.mark.parametrize(("last", "status"), [("abs,8", 0), ("abs,lots", 1)])
def test_the_status_is_the_whole_files_even_if_the_reader_leaves(tmp_path, last, status):
    (tmp_path / "cases.csv").write_text("op,x\n" + "abs,8\n" * 500 + last)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "tilescope", "plan", "--cases", tmp_path / "cases.csv"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (status, b"")


def test_a_huge_file_is_refused_unread(tmp_path, capsys):
    with open(tmp_path / "huge.csv", "wb") as sparse:
        sparse.truncate(7 * 2**30)
    for command in (["cases"], ["plan", "--cases"]):
        assert main([*command, sparse.name]) == 2
        assert "limit of 300 MiB" in capsys.readouterr().err


def test_the_stated_ub_limit_is_accepted(capsys):
    assert main(["plan", "round", "8", "--ub", "1GiB"]) == 0
    assert f"{limits.UB_BYTES:,} B of UB" in capsys.readouterr().out
    assert main(["plan", "round", "8", "--ub", "1.5 GB"]) == 2
    assert "outside the range" in capsys.readouterr().err
