"""The form and the pickers, for an operator with every part that a case can have."""

import re

import numpy as np
from driver import App, serving
from playwright.sync_api import expect

OPERATOR = """
from tilescope.authoring import Buffer, Input, Operator, Output, Program, Tiling


def kernel(launch):
    def tile(io, index):
        x = io.load("x", index * 8, 8)
        io.store("twice", index * 8, 8, lambda x: 2 * x, x)
        io.store("less", index * 8, 8, lambda x: x - 1, x)

    buffers = [Buffer(name, 32) for name in ("x", "twice", "less")]
    return Program(buffers, lambda block: [range(block, block + 1)], tile)


OPERATOR = Operator(
    name="parts",
    inputs=[Input("x"), Input("axis", dtype=("int32", "int64"), on_host=True), Input("bias", optional=True)],
    outputs=[Output("twice"), Output("less", shape=None)],
    dtypes=["float32"],
    tiling=lambda case, why: Tiling(case.sizes["x"] // 8, {"axis": case.values["axis"][0]}),
    kernel=kernel,
    examples={"Small": {"inputs": {"x": [64], "axis": [1]}, "outputs": {"less": [64]}, "values": {"axis": [0]}}},
    rank=-1,
)
"""


def test_every_part_has_a_control_and_a_place_in_the_link(browser, tmp_path):
    (tmp_path / "parts.py").write_text(OPERATOR)
    with serving(tmp_path, "--ops", "parts.py") as url, browser.new_context() as context:
        app = App(context.new_page(), url).open()
        expect(app.main).to_contain_text("The output is unchecked, as the operator has no definition.")
        expect(app.main.locator(".tilescope-figures")).to_contain_text(re.compile(r"Output\s*unchecked"))
        assert "bias" not in app.form()

        app.type("x", "128").choose("dtype of axis", "int64").type("Values of axis", "3")
        app.page.get_by_text("Leave out bias").click()
        stated = {"x": "128", "less": "128", "bias": "128", "dtype:axis": "int64", "values:axis": "3"}
        assert stated.items() <= app.settle().params.items()
        app.choose("Tensor shown", "x (input)").main.get_by_role("radiogroup").get_by_text("less", exact=True).click()
        form = app.settle().form()
        assert app.reload().form() == form and form["less (output)"] == "128"
        expect(app.plot("per_core")).to_contain_text("who reads each part of x [128]")
        expect(app.plot("picture-less")).to_contain_text("Output less")
        assert np.load(app.download("Download less.npy")).shape == (128,)

        app.type("Cores", "4")
        expect(app.plot("per_tile").locator(".ytitle")).to_have_text("block")
        assert app.plot("per_tile").evaluate("plot => plot.layout.meta.row_cores") == [0, 1, 2, 3] * 4
        app.page.get_by_text("Leave out bias").click()
        assert "bias" not in app.settle().params
        app.assert_sound()
