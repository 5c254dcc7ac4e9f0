"""Starts the app and uses it as a person would."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import sync_playwright

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
ROOT = Path(__file__).parents[2]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# Notes when the page last heard from its server, and whether it still waits for the answer to a request for a rerun.
LISTEN = """{
    const RERUN = 0x5a, send = WebSocket.prototype.send, talk = window.talk = {waiting: false, last: 0};
    const heard = () => Object.assign(talk, {waiting: false, last: performance.now()});
    WebSocket.prototype.send = function (bytes) {
        this.addEventListener("message", heard);
        talk.waiting ||= bytes[0] === RERUN;
        return send.call(this, bytes);
    };
}"""
BUSY = '[data-stale="true"], [data-testid="stSkeleton"], .tilescope-chart[aria-busy], .st-key-ready'


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[*QUIET, "--disable-gpu"])


@contextmanager
def serving(folder, *options, command=(sys.executable, "-m", "tilescope"), root=ROOT):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with open(folder / "server.log", "w") as log:
        arguments = [*command, "app", "--port", str(port), "--no-browser", *options]
        environment = os.environ | {"PYTHONPATH": str(root)}
        process = subprocess.Popen(arguments, cwd=folder, env=environment, stdout=log, stderr=log)
    (folder / "server.pid").write_text(str(process.pid))
    try:
        for _ in range(600):
            assert process.poll() is None, (folder / "server.log").read_text()
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


class App:
    def __init__(self, page, url):
        self.page, self.url, self.foreign, self.script_errors = page, url, [], []
        page.on("pageerror", lambda error: self.script_errors.append(str(error)))
        page.set_default_timeout(30_000)
        page.add_init_script(LISTEN)
        page.on("request", self._note)

    def _note(self, request):
        if not request.url.startswith((self.url, "data:", "blob:", "file:")):
            self.foreign.append(request.url)

    def open(self, path="/"):
        self.page.goto(self.url + path)
        return self._opened()

    def _opened(self):
        self.page.locator('[data-testid="stMain"] [data-testid="stElementContainer"]').first.wait_for(state="attached")
        return self.settle()

    def settle(self):
        """Wait until the script has stopped and every element is drawn."""
        self.page.wait_for_function(
            """selector => {
                const busy = talk.waiting || performance.now() - talk.last < 60 || document.querySelector(selector)
                    || !document.querySelector('[data-test-script-state="notRunning"]');
                talk.calm = busy ? 0 : (talk.calm ?? 0) + 1;  // in turns of the page's thread, which load stretches
                if (talk.calm < 5) return false;
                talk.calm = 0;
                return true;
            }""",
            arg=BUSY,
            timeout=90_000,
            polling=60,
        )
        self._settled_at = self.page.url
        return self

    def field(self, label):
        return self.page.get_by_label(label, exact=True).and_(self.page.locator("input, textarea")).first

    def type(self, label, text):
        self.field(label).fill(text)
        self.field(label).press("Control+Enter" if self.field(label).evaluate("e => e.type") == "textarea" else "Enter")
        return self.settle()

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=label).first
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        return self.settle()

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()
        return self.settle()

    def back(self):
        self.page.go_back()
        return self.settle()

    def forward(self):
        self.page.go_forward()
        return self.settle()

    def reload(self):
        self.page.reload()
        return self._opened()

    def upload(self, path, nth=0):
        """Waits until the file is taken or refused."""
        with self.page.expect_response(lambda response: "upload_file" in response.url):
            self.main.locator("input[type=file]").nth(nth).set_input_files(path)
        self.main.get_by_text(re.compile(rf"{re.escape(path.name)}(\.| was refused)")).first.wait_for()
        return self.settle()

    def form(self):
        """What each box of the sidebar shows, by its label."""
        boxes = self.page.get_by_test_id("stSidebar").locator("input[type=text]:visible, [role=combobox]:visible")
        return dict(boxes.evaluate_all("boxes => boxes.map(box => [box.ariaLabel, box.value])"))

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=name).first.click()
        return started.value.path()

    def plot(self, key):
        return self.page.locator(f".st-key-{key} .js-plotly-plot")

    def traces(self, key):
        return self.plot(key).evaluate("plot => plot.data.map(trace => trace.name)")

    def _point(self, key, across, down):
        box = self.plot(key).locator(".nsewdrag[data-subplot=xy]").bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def click_in(self, key, across, down):
        self.page.mouse.move(*self._point(key, across, down))
        self.plot(key).locator(".hovertext").wait_for()
        self.page.mouse.click(*self._point(key, across, down))
        return self._moved()

    def drag_in(self, key, start, stop):
        self.page.mouse.move(*self._point(key, start, start))
        self.page.mouse.down()
        self.page.mouse.move(*self._point(key, stop, stop), steps=4)
        self.page.mouse.up()
        return self._moved()

    def _moved(self):
        self.page.wait_for_url(lambda url: url != self._settled_at)
        return self.settle()

    @property
    def summary(self):
        return self.page.locator(".st-key-summary")

    @property
    def main(self):
        return self.page.locator('[data-testid="stMain"]')

    @property
    def params(self):
        return {name: values[-1] for name, values in parse_qs(urlsplit(self.page.url).query).items()}

    def assert_sound(self):
        assert self.page.locator('[data-testid="stException"]').count() == 0
        assert self.page.get_by_text("Tilescope failed here").count() == 0
        assert self.foreign == [] and self.script_errors == []
