"""From a phone to a wide screen, no chart's text is clipped or overprinted, and no page is squeezed."""

import pytest

WIDTHS = (1920, 1280, 820, 390)  # at 820 the sidebar is still open
# Together they draw every kind of figure. The ranks and lengths are those that make the longest labels.
PAGES = [
    "/?op=prelu&x=2,3,2,6&view.values=special",
    "/?op=upsample_nearest&x=1,3,224,224&format=NCHW&output_size=112,112&view.tab=Step",
    "/?op=prelu&x=1024,1024,2^20&view.tab=Timeline",
    "/sweep?op=prelu&x=8,64,56&sweep.x=C&sweep.y=L&sweep.points=12",
    "/sweep?op=round&x=1000&sweep.x_values=1..200000&sweep.points=8",
    "/compare?op=round&x=2^40&b.op=round&b.x=2^40&b.soc=950PR_9579",
    "/hunt?hunt.op=textbook_add&hunt.tries=10&hunt.seconds=3600",
    "/learn?lesson=cliffs",
]
ALL_DRAWN = """() => [...document.querySelectorAll(".tilescope-chart")].every(chart =>
    !chart.ariaBusy && Math.abs(chart.firstChild.layout?.width - chart.clientWidth) < 1)"""
COMPLAINTS = """() => {
    const complaints = [], main = document.querySelector('[data-testid="stMain"]');
    const shows = text => text.textContent.trim() && text.checkVisibility({visibilityProperty: true})
        && text.getBoundingClientRect().width > 1;
    const inked = text => {  // a line's box is taller than its letters
        const {left, right, top, bottom} = text.getBoundingClientRect();
        const turned = /rotate\\(-90/.test(text.getAttribute("transform")), [x, y] = turned ? [2.5, 0] : [0, 2.5];
        return {left: left + x, right: right - x, top: top + y, bottom: bottom - y, text: text.textContent};
    };
    for (const chart of document.querySelectorAll(".tilescope-chart")) {
        const frame = chart.getBoundingClientRect(), say = what => complaints.push(`${chart.ariaLabel}: ${what}`);
        const all = [...chart.querySelectorAll(".main-svg text")], texts = all.filter(shows).map(inked);
        texts.forEach((one, index) => {
            if (one.left < frame.left - 1 || one.right > frame.right + 1 || one.top < frame.top - 1
                || one.bottom > frame.bottom + 1) say(`"${one.text}" is clipped`);
            for (const other of texts.slice(0, index))
                if (one.left < other.right - 1 && other.left < one.right - 1 && one.top < other.bottom
                    && other.top < one.bottom) say(`"${one.text}" overprints "${other.text}"`);
        });
        // Hiding everything would pass the checks above.
        for (const axis of ["x", "y"]) {
            const ticks = [...chart.querySelectorAll(`.${axis}tick > text`)];
            if (ticks.filter(shows).length < ticks.length / 3) say(`most ${axis} ticks are hidden`);
        }
    }
    if (main.scrollWidth > main.clientWidth + 1) complaints.push("the page scrolls sideways");
    for (const text of main.querySelectorAll('[data-testid="stMarkdown"] p'))
        if (text.innerText.length > 80 && text.offsetWidth && text.offsetWidth < 240)
            complaints.push(`"${text.innerText.slice(0, 40)}" is squeezed into ${text.offsetWidth} px`);
    for (const named of document.querySelectorAll('[aria-label*="\\\\\\\\"]'))
        complaints.push(`the accessible name ${named.ariaLabel} has a backslash`);
    return complaints;
}"""


@pytest.mark.parametrize("path", PAGES)
def test_text_is_legible_at_every_width(app, path):
    app.open(path)
    assert "hunt" in path or app.main.locator(".js-plotly-plot").count()
    complaints = {}
    for width in WIDTHS:
        app.page.set_viewport_size({"width": width, "height": 720})
        app.settle().page.wait_for_function(ALL_DRAWN)
        complaints[width] = app.page.evaluate(COMPLAINTS)
    assert not any(complaints.values()), "\n".join(f"{w} px: {one}" for w in WIDTHS for one in complaints[w])
