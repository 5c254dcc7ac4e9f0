"""The main path: from a case to its heatmaps and output."""

import numpy as np
from playwright.sync_api import expect

import tilescope
from tilescope.model.case import examples
from tilescope.views import describe


def test_each_main_operator_opens_on_its_heatmaps_and_output(app):
    app.open()
    for operator in list(tilescope.operators().values())[:5]:
        app.choose("Operator", operator.label)
        plan = tilescope.plan(next(iter(examples(operator).values())))
        expect(app.summary).to_contain_text(describe.summary(plan))
        expect(app.main).to_contain_text("The output equals the definition")
        assert app.params["op"] == operator.name
        for key in ("per_core", "per_tile"):
            box = app.plot(key).bounding_box()
            assert box["y"] + box["height"] < 900
            expect(app.plot(key).locator(".heatmaplayer image").first).to_be_attached()


def test_typing_is_forgiving_and_the_link_keeps_the_case(app):
    app.open("/?view.tab=Findings").type("x", "torch.Size([8, 64, 56, 56])").type("UB budget", "96 KiB")
    assert (app.params["x"], app.params["weight"], app.params["ub_bytes"]) == ("8,64,56,56", "64", "98304")
    good = app.summary.inner_text()

    app.type("Cores", "many")
    expect(app.page.get_by_test_id("stSidebar")).to_contain_text("'many' is not a whole number")
    expect(app.field("x")).to_have_value("8,64,56,56")

    app.page.go_back()
    expect(app.summary).to_have_text(good)
    app.page.reload()
    expect(app.summary).to_have_text(good)


def test_back_retraces_pages_and_cases(app):
    app.open("/?op=fill&dims=2000&view.tab=Findings").press("Compare", role="link").press("Explore B")
    expect(app.summary).to_contain_text("Fill")
    assert (app.settle().params["dims"], app.params["cores"]) != ("2000", "64")
    app.page.go_back()
    expect(app.main).to_contain_text("What was changed")
    app.settle().page.go_back()
    expect(app.summary).to_contain_text("2 of 64 cores")
    assert app.settle().params["view.tab"] == "Findings"


def test_a_bad_link_gets_a_message_as_text(app):
    app.open("/?op=round&x=100&view.tab=Findings&dtype=**<b>float99</b>** https://example.com")
    expect(app.main).to_contain_text("'**<b>float99</b>** https")
    assert app.main.locator("a[href*=example], b").count() == 0
    app.choose("dtype", "int32")
    expect(app.summary).to_contain_text("Round, key 3")


def test_a_click_selects_in_both_maps_and_a_box_zooms_to_single_elements(app):
    app.open("/?op=fill&dims=1048576,1048576&view.tab=Findings")
    app.click_in("per_tile", 0.5, 0.5)
    expect(app.page.locator(".st-key-selection")).to_contain_text(f"Core {app.params['view.core']}, tile")
    assert 30 <= int(app.params["view.core"]) <= 33
    app.click_in("per_core", 0.5, 0.1)
    assert 5 <= int(app.params["view.core"]) <= 7
    assert "selected" in app.traces("per_core") and "selected" in app.traces("per_tile")

    for _ in range(3):
        expect(app.plot("per_core")).to_contain_text("a cell is")
        app.drag_in("per_core", 0.48, 0.51)
    expect(app.plot("per_core")).not_to_contain_text("a cell is")
    app.press("Zoom out")
    expect(app.plot("per_core")).to_contain_text("a cell is")
    app.press("Output", role="tab")
    expect(app.main).to_contain_text("There is no output to show")


def test_an_upload_is_run_and_the_output_downloads(app, tmp_path):
    x = np.array([[-2, 3], [4, -5]], np.float32)
    np.save(tmp_path / "x.npy", x)
    app.open("/?op=prelu&x=2,2&view.values=upload")
    app.main.locator("input[type=file]").first.set_input_files(tmp_path / "x.npy")
    expect(app.main).to_contain_text("x comes from x.npy")
    app.settle()
    wanted = tilescope.run({"op": "prelu", "inputs": {"x": [2, 2]}}, data={"x": x}).output
    assert np.array_equal(np.load(app.download("Download y.npy")), wanted)


def test_the_report_opens_offline(app, tmp_path):
    app.open("/?op=upsample_nearest&x=1,3,224,224&format=NCHW&output_size=112,112&view.tab=Findings")
    (saved := tmp_path / "report.html").write_bytes(app.download("Report").read_bytes())
    app.page.goto(saved.as_uri())
    expect(app.page.locator("body")).to_contain_text("uninitialised_read")
    expect(app.page.locator(".js-plotly-plot:has(.heatmaplayer image)")).to_have_count(5)


def test_browser_tabs_keep_their_own_cases(app):
    others = [type(app)(app.page.context.new_page(), app.url) for _ in range(2)]
    for number, one in enumerate([app, *others], 1):
        one.open(f"/?op=fill&dims={number}000&view.tab=Findings")
    for number, one in enumerate([app, *others], 1):
        one.page.bring_to_front()
        one.type("value", str(number))
        expect(one.summary).to_contain_text(f"{number} of 64 cores")
        assert (one.params["dims"], one.params["value"]) == (f"{number}000", str(number))
