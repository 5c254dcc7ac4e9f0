"""In the app a Python operator follows its file; in a program it stays as it was loaded."""

import sys
from pathlib import Path

import pytest
from own_operators import PLAIN_STARTER, line_of, scratch  # noqa: F401

import tilescope
from tests.cpp_operators import write
from tilescope.engine import loading, reloading
from tilescope.model import registry, user_files

pytestmark = pytest.mark.usefixtures("scratch")
CASE = {"op": "my_op", "inputs": {"x": [100_000]}}
SMALLER = PLAIN_STARTER.replace("16384", "64")


@pytest.fixture(autouse=True)
def as_before(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", sys.dont_write_bytecode)
    loading.loaded_files.clear()


def followed(path, file=None):
    Path(file or path).write_text(PLAIN_STARTER)
    tilescope.load_operators(path)
    reloading.follow_saves()
    return Path(file or path)


def length():
    return tilescope.plan(CASE).tiling["length"]


def test_a_program_keeps_what_it_loaded():
    Path("mine.py").write_text(PLAIN_STARTER)
    tilescope.load_operators("mine.py")
    Path("mine.py").unlink()
    assert length() == 4096


def test_a_save_makes_a_new_operator_and_nothing_else_does():
    file = followed("mine.py")
    first = registry.find_operator("my_op")
    assert registry.find_operator("my_op") is first and not registry.is_compiled("my_op")
    file.write_text(SMALLER)
    assert length() == 16 and registry.find_operator("my_op") is not first


@pytest.mark.parametrize(
    ("old", "new", "at"), [("-> None:", "-> None", "def kernel"), ('{"x": [300', '{"zz": [300', "OPERATOR")]
)
def test_a_mistake_has_its_line_until_it_is_mended(old, new, at):
    file = followed("mine.py")
    file.write_text(PLAIN_STARTER.replace(old, new))
    for _ in range(2):
        with pytest.raises(tilescope.Rejected, match=f"mine.py, line {line_of(at, PLAIN_STARTER)}:"):
            length()
    assert "my_op" in tilescope.operators() and "my_op" not in [one.name for one in registry.python_operators()]
    file.write_text(SMALLER)
    assert length() == 16


def test_a_renamed_operator_is_followed_and_a_missing_one_says_so():
    file = followed("mine.py")
    file.write_text(PLAIN_STARTER.replace('"my_op"', '"other"'))
    assert tilescope.plan(CASE).case.op == "other"
    assert [listed.name for listed in registry.own_listing()] == ["other"]
    assert tilescope.plan(CASE | {"op": "other"}).block_dim == 25
    file.unlink()
    with pytest.raises(tilescope.Rejected, match="no file"):
        length()


def test_a_package_follows_each_of_its_files():
    Path("mine").mkdir()
    Path("mine/__init__.py").write_text("from .parts import OPERATOR\n")
    followed("mine", "mine/parts.py").write_text(SMALLER)
    assert length() == 16


def test_a_package_that_pip_installed_elsewhere_is_not_followed(monkeypatch):
    write(Path("libs"), {"big/__init__.py": "", "big-1.dist-info/RECORD": "big/__init__.py,,", "helper.py": ""})
    monkeypatch.syspath_prepend(Path("libs").resolve())
    (path := Path("ref.py").resolve()).write_text("import big, helper")
    with user_files.running(path):
        pass
    assert [file.name for file in user_files.imported_by(path)] == ["helper.py"]


def test_a_module_that_the_file_imports_is_followed(monkeypatch):
    monkeypatch.syspath_prepend(".")
    Path("my_sizes.py").write_text("MOST = 640")
    lazily = PLAIN_STARTER.replace("16384", "MOST").replace("    total =", "    from my_sizes import MOST\n    total =")
    Path("mine.py").write_text(lazily)
    tilescope.load_operators("mine.py")
    reloading.follow_saves()
    assert tilescope.plan(CASE).tiling["length"] == 160
    Path("my_sizes.py").write_text("MOST = 320")
    assert tilescope.plan(CASE).tiling["length"] == 80
