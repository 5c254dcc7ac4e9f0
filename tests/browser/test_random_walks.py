"""Seeded walks through the app. After every step the widgets and the page are what the address says."""

import os
import random
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import tilescope
from tilescope.formats import links
from tilescope.views import describe

SEEDS = os.environ.get("TILESCOPE_WALKS", "1,2").split(",")
STEPS = 22
TYPED = {
    "x": ["4,8,100", "2, 3, 50", "3x700", "oops", ""],
    "Cores": ["7", "40", "many", ""],
    "UB budget": ["64 KiB", "100000", "-1"],
}
PARAMETERS = {"x": "x", "weight": "weight", "decimals": "decimals", "Cores": "cores", "UB budget": "ub_bytes"}


class Walk:
    def __init__(self, app, seed):
        self.app, self.random, self.steps = app, random.Random(seed), []
        app.open("/?op=prelu&x=4,8,100&view.tab=Findings")
        self.history, self.place, self.seen = [self.address], 0, {}

    @property
    def page(self):
        return urlsplit(self.app.page.url).path

    @property
    def address(self):
        return self.page, tuple(sorted(self.app.params.items()))

    def step(self):
        moves = [self.type] * 4 + [self.choose] * 2 + [self.change_page] * 3 + [self.use_page] * 2 + [self.reload]
        moves += [self.back] * 4 * (self.place > 0) + [self.forward] * 3 * (self.place < len(self.history) - 1)
        move = self.random.choice(moves)
        self.steps.append(move.__name__)
        move()
        if move in (self.back, self.forward, self.reload):
            assert self.address == self.history[self.place], self.steps
        elif self.address != self.history[self.place]:
            self.place += 1
            self.history[self.place :] = [self.address]
        self.check()

    def type(self):
        label = self.random.choice(list(TYPED))
        self.app.type(label, self.random.choice(TYPED[label]))

    def choose(self):
        choices = {"Operator": ["PReLU", "Round"], "dtype": ["float32", "bfloat16"], "Chip": ["910B4", "950PR_9589"]}
        label = self.random.choice(list(choices))
        shown = self.app.form()[label]
        self.app.choose(label, next(option for option in choices[label] if not shown.startswith(option)))

    def change_page(self):
        names = {"/": "Explore", "/sweep": "Sweep", "/compare": "Compare"}
        name = self.random.choice([name for path, name in names.items() if path != self.page])
        self.app.page.get_by_test_id("stHeader").get_by_role("link", name=name).click()
        self.app.settle()

    def use_page(self):
        buttons = {"/sweep": ["Open in Explore"], "/compare": ["Explore B", "Swap"], "/": ["Step", "Why this plan"]}
        role = "tab" if self.page == "/" else "button"
        if (button := self.app.page.get_by_role(role, name=self.random.choice(buttons[self.page]))).count():
            button.first.click()
            self.app.settle()

    def back(self):
        self.place -= 1
        self.app.back()

    def forward(self):
        self.place += 1
        self.app.forward()

    def reload(self):
        self.app.reload()

    def check(self):
        app, form = self.app, self.app.form()
        params = {name: value for name, value in app.params.items() if "." not in name}
        assert form["Operator"].startswith(tilescope.operators()[params["op"]].label), self.steps
        assert form["dtype"] == params["dtype"] and form["Chip"] and form["Cores"] and form["UB budget"], self.steps
        for label, name in PARAMETERS.items():
            assert name not in params or form[label] == params[name], self.steps
        assert self.seen.setdefault(self.address, form) == form, self.steps
        try:
            plan = tilescope.plan(*links.from_params(params.items()))
        except tilescope.Rejected as refusal:
            if self.page != "/sweep":  # which may well sweep from a case that is refused
                expect(app.main).to_contain_text(str(refusal))
            return
        assert form["Chip"].startswith(plan.case.chip.name), self.steps
        expect(app.main).to_contain_text(str(plan.case) if self.page == "/sweep" else describe.summary(plan))
        if self.page == "/":
            expect(app.main.get_by_role("tab", selected=True)).to_have_text(app.params.get("view.tab", "Output"))
            expect(app.plot("ub_bar")).to_contain_text(f"of {plan.case.ub_bytes:,} B")


@pytest.mark.parametrize("seed", SEEDS)
def test_widgets_page_and_address_always_agree(app, seed):
    walk = Walk(app, seed)
    for _ in range(STEPS):
        walk.step()
