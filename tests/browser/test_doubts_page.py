"""A doubt is answered beside it, and what needs code shows its command."""

import pytest
from driver import App, serving
from playwright.sync_api import expect

from tests.cpp_operators import probe, write

pytestmark = pytest.mark.cpp
FLOAT = ".ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});"
# The sum of the first n elements.
KERNEL = """float sum = 0;
for (int i = 0; i < *(__gm__ int32_t*)n; ++i) sum += ((__gm__ float*)x)[i];
*(__gm__ float*)y = sum;"""
SCRIPT = """import numpy as np
np.ones(40, np.float32).tofile("x.bin"); np.int32([30]).tofile("n.bin"); np.float32([30]).tofile("golden.bin")"""


@pytest.fixture
def folder(tmp_path):
    prototype = f'Input("x"){FLOAT} Input("n"){FLOAT.replace("FLOAT", "INT32")} Output("y"){FLOAT}'
    probe(tmp_path / "Probe", prototype=prototype, parameters="GM_ADDR x, GM_ADDR n, GM_ADDR y", kernel=KERNEL)
    return write(tmp_path, {"Case1/gen_data.py": SCRIPT})


def test_answers_lead_to_a_verdict(context, folder):
    with serving(folder, "--ops", "Probe") as url:
        app = App(context.new_page(), url).open("/?op=probe&view.tab=Findings")
        expect(app.main).to_contain_text("Tilescope guessed n")
        expect(app.page.get_by_test_id("stSidebar")).to_contain_text("A guess of Tilescope's.")
        app.main.get_by_label("Values of n").fill("100")
        app.press("Check with this")
        assert "n=1&" in app.page.url and "assumed" not in app.page.url
        expect(app.main.get_by_label("Shape of y")).to_have_value("")
        app.main.get_by_label("Shape of y").fill("1")
        app.press("Check with this").reload()
        expect(app.main).to_contain_text("tilescope app --ops Probe --data-script Case1/gen_data.py")
        expect(app.main.get_by_text("Check with this")).to_have_count(0)
        expect(app.back().main).to_contain_text("what shape has y?")
        app.assert_sound()


def test_the_app_opens_on_a_data_script_s_case(context, folder):
    with serving(folder, "--ops", "Probe", "--data-script", "Case1/gen_data.py") as url:
        app = App(context.new_page(), url).open("/?view.tab=Output")
        assert app.form()["x"] == "40"
        expect(app.main.get_by_role("radio", name="The data script's")).to_be_checked()
        expect(app.main).to_contain_text("The output matches the golden values.")
        expect(app.press("Findings", "tab").main).to_contain_text("no faults", ignore_case=True)
        app.assert_sound()
