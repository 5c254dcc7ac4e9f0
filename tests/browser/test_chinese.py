"""The app in Chinese: chosen by the browser, remembered, and on every page."""

import re

from driver import App
from playwright.sync_api import expect

PAGES = [
    "/?op=prelu&x=2,19,200&view.core=0",
    "/?op=textbook_add&x1=17&x2=17&view.tab=Step",
    "/sweep?op=round&x=1000&sweep.x_values=60000..70000&sweep.points=3",
    "/compare?op=round&x=65536&b.op=round&b.x=65537",
    "/hunt?hunt.op=textbook_add&hunt.tries=1&hunt.max_elements=64&hunt.seconds=3600",
    "/cases",
]
CONTROLS = """() => [...document.querySelectorAll(
    `h3, dt, [role=tab], [data-testid=stWidgetLabel], [data-testid=stButton], [data-testid=stDownloadButton],
    [data-testid=stTopNavLink], .st-key-summary, .st-key-selection, .gtitle`)].map(element => element.textContent)"""
NAMES = {"x", "x[0]", "x1", "x2", "weight", "dtype", "decimals", "tile", "buffers", "English", ""}


def test_chinese_comes_from_the_browser_is_on_every_page_and_gives_way_to_a_choice(browser, server):
    with browser.new_context(locale="zh-CN", viewport={"width": 1440, "height": 900}) as context:
        app = App(context.new_page(), server)
        for path in PAGES:
            texts = {text.strip() for text in app.open(path).page.evaluate(CONTROLS)}
            assert len(texts) > 8 and {text for text in texts if not re.search("[\u4e00-\u9fff]", text)} <= NAMES, path
        expect(app.page.get_by_test_id("stSidebar")).to_contain_text("由模型撰写")

        app.open("/?op=textbook_add&x1=17&x2=17").press("检查结果", "tab")
        expect(app.main).to_contain_text(re.compile("写入超出了张量.*建议： 对照张量剩余的长度", re.DOTALL))
        assert app.params["view.tab"] == "Findings" and app.page.locator("html").get_attribute("lang") == "zh"
        assert "<h2>检查结果</h2>" in app.download("报告").read_text()

        app.press("English").reload()
        expect(app.page.get_by_role("tab", selected=True)).to_have_text("Findings")
        expect(app.open("/?op=round&x=1000&lang=zh").summary).to_contain_text("没有错误")
        app.assert_sound()
