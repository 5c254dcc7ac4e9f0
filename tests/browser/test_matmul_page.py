"""A matmul in Explore."""

from playwright.sync_api import expect

CASE = "op=textbook_matmul&dtype=float16&a=100,77&b=77,120&base_m=32&base_n=48&base_k=32&cores=2"


def test_a_click_on_c_chooses_the_block_and_every_tab_works(app):
    app.open(f"/?{CASE}")
    expect(app.page.get_by_test_id("stSidebar")).to_contain_text("1 Cube core, each with L1 512 KiB")
    app.plot("strips").scroll_into_view_if_needed()
    app.click_in("strips", 0.96, 0.98)
    assert (app.params["view.core"], app.params["view.tile"]) == ("0", "11")
    expect(app.plot("strips")).to_contain_text("4 × 24")
    expect(app.main).to_contain_text("The output equals the definition")
    for tab, words in {"Source": "36 matrix products", "Step": "multiplies 4 × 32", "Timeline": "Roofline"}.items():
        expect(app.press(tab, "tab").main).to_contain_text(words)
    app.back().reload()
    expect(app.plot("strips")).to_contain_text("4 × 24")
