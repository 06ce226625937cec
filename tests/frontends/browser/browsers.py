"""The few things that the tests ask of a browser's tab, for Chromium and for Firefox."""

import json
import re
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

DOUBLE_CLICK = 0.2  # seconds between its clicks, in which the page can answer the first
PIXELS = 0.5  # painted for each of the page's, across and down, which spares the CPU


class ChromiumTab:
    """Through Playwright."""

    QUIET = "background-networking", "component-update", "sync", "quic", "gpu"

    @classmethod
    @contextmanager
    def launch(cls, path, first_script):
        flags = [
            "--no-first-run",
            f"--force-device-scale-factor={PIXELS}",
            *(f"--disable-{name}" for name in cls.QUIET),
        ]
        with sync_playwright() as driver, driver.chromium.launch(executable_path=path, args=flags) as browser:
            context = browser.new_context(reduced_motion="reduce", device_scale_factor=PIXELS)
            context.add_init_script(f"({first_script})()")
            yield cls(context.new_page())

    def __init__(self, page):
        self.page = page
        self.go, self.reload, self.close, self.show = page.goto, page.reload, page.close, page.bring_to_front
        self.evaluate = page.evaluate

    def another(self):
        return ChromiumTab(self.page.context.new_page())

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def click(self, x, y, count):
        """With a count of 0, only point."""
        self.page.mouse.move(x, y)
        for number in range(1, count + 1):
            time.sleep(DOUBLE_CLICK * (number > 1))
            self.page.mouse.down(click_count=number)
            self.page.mouse.up(click_count=number)

    def press(self, key, repeats):
        for _ in range(1 + repeats):
            self.page.keyboard.down(key)
        self.page.keyboard.up(key)


class FirefoxTab:
    """Through WebDriver BiDi, since Playwright drives only its own build of Firefox."""

    SETTINGS = (
        ("network.dns.disabled", True),  # so it reaches nothing but the server's address
        ("network.connectivity-service.enabled", False),
        ("ui.prefersReducedMotion", 1),
    )
    KEYS = dict(  # noqa: RUF012
        zip(
            ("Enter", "Escape", "End", "Home", "ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown"),
            "\ue006\ue00c\ue010\ue011\ue012\ue013\ue014\ue015",
            strict=True,
        )
    )

    @classmethod
    @contextmanager
    def launch(cls, path, first_script):
        client = pytest.importorskip("websockets.sync.client")
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
            settings = (
                f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in cls.SETTINGS
            )
            Path(profile, "user.js").write_text("".join(settings))
            command = [path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
            log = Path(profile, "log")
            with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
                try:
                    while not (address := re.search(r"ws://\S+\n", log.read_text())):
                        assert process.poll() is None, log.read_text()
                        time.sleep(0.1)
                    with client.connect(f"{address[0].strip()}/session", max_size=None, proxy=None) as socket:
                        session = cls(socket, None)
                        session.send("session.new", capabilities={})
                        session.send("script.addPreloadScript", functionDeclaration=first_script)
                        yield session.another()
                finally:
                    process.terminate()

    def __init__(self, socket, context):
        self.socket, self.context = socket, context

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(self.socket.recv())
        assert answer["type"] == "success", answer
        return answer["result"]

    def command(self, name, **params):
        self.send(f"browsingContext.{name}", context=self.context, **params)

    def another(self):
        return FirefoxTab(self.socket, self.send("browsingContext.create", type="tab")["context"])

    def go(self, url):
        self.command("navigate", url=url, wait="complete")

    def reload(self):
        self.command("reload", wait="complete")

    def close(self):
        self.command("close")

    def show(self):
        self.command("activate")

    def resize(self, width, height):
        self.command("setViewport", viewport={"width": width, "height": height})

    def evaluate(self, function, argument=None):
        call = f"(async () => JSON.stringify((await ({function})({json.dumps(argument)})) ?? null))()"
        answer = self.send(
            "script.evaluate", expression=call, target={"context": self.context}, awaitPromise=True
        )
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    def act(self, kind, actions):
        self.send(
            "input.performActions",
            context=self.context,
            actions=[{"type": kind, "id": kind, "actions": actions}],
        )
        self.send("input.releaseActions", context=self.context)  # or the next click would count as a second

    def click(self, x, y, count):
        wait = {"type": "pause", "duration": round(1000 * DOUBLE_CLICK)}
        clicks = [wait, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}] * count
        self.act("pointer", [{"type": "pointerMove", "x": round(x), "y": round(y)}, *clicks[1:]])

    def press(self, key, repeats):
        self.act("key", [{"type": "keyDown", "value": self.KEYS.get(key, key)}] * (1 + repeats))
