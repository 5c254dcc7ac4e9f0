import pytest
from own_operators import scratch  # noqa: F401
from plain_kernels import errors, kernel

pytestmark = pytest.mark.usefixtures("scratch")
SAME = "definition=lambda case, x: x"


def test_an_address_fault_on_a_branch_that_only_some_values_take():
    mine = kernel(
        """
        piece = core.load(x, "x", 0, size)
        if piece.max() < 0:
            core.load(y, "x", size, 8)
        core.store("y", 0, piece)
        """,
        SAME,
    )
    found = errors(mine.run())["read_out_of_bounds"]
    assert found.source == mine.line('core.load(y, "x"') and "Only some input values" in found.message
    assert not errors(mine.run(data={"x": [1] * 20}))


@pytest.mark.parametrize(("size", "is_shared"), [(20, True), (32, False)])
def test_scalar_stores_of_two_cores_into_one_cache_line(size, is_shared):
    body = """
        for at in range(core.index * size // 2, (core.index + 1) * size // 2):
            core.set_value("y", at, core.get_value("x", at))
        """
    run = kernel(body, SAME, blocks=2).run([size])
    assert not errors(run) and ("shared_cache_line" in [found.name for found in run.findings]) == is_shared


def test_such_a_branch_is_tried_without_a_definition_too():
    mine = kernel(
        """
        piece = core.load(x, "x", 0, size)
        if piece.max() > 0:
            core.store("y", 0, piece)
        """
    )
    assert "Only some input values" in errors(mine.run())["unwritten_output"].message
    assert not errors(mine.run(dtype="int32"))  # they may be sizes or indices
