import os

import pytest

from tilescope.base.errors import OperatorError
from tilescope.cpp.build import toolchain
from tilescope.model import registry


@pytest.fixture(autouse=True)
def _forget_cpp_operators(request, monkeypatch):
    if request.node.get_closest_marker("cpp"):
        monkeypatch.setattr(registry, "_own", dict(registry._own))


def pytest_sessionstart(session):
    """Builds are kept between runs, but not among the user's own."""
    if cache := getattr(session.config, "cache", None):
        os.environ.setdefault("TILESCOPE_CACHE", str(cache.mkdir("tilescope")))


def pytest_runtest_setup(item):
    """A test of C++ skips without a compiler, but in CI it fails."""
    if item.get_closest_marker("cpp") and os.environ.get("CI") != "true":
        try:
            toolchain.compiler()
        except OperatorError as error:
            pytest.skip(str(error))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")
