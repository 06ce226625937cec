"""Using the page as a person does."""

import re

from playwright.sync_api import expect

from games.go.sgf_reader import tree_of
from games.go.sgf_syntax import raw_games

QUIET = "background-networking", "component-update", "sync", "quic", "gpu"
# Firefox can look up no name, so it reaches only the server's address.
FIREFOX_AT_HOME = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.connectivity-service.enabled": False,
}

# While `sessionStorage.faults` lists a request by name, that request fails in the way that is given:
# it is "lost", answered with a "500", or "cut" after its first line.
# The last request of each name is kept in `asked`, and what is saved in `downloads`.
INSTRUMENTS = """{
  const send = fetch;
  window.asked = {};
  window.fetch = async (url, options) => {
    const name = url.match(/api\\/(\\w+)/)[1];
    const fault = JSON.parse(sessionStorage.faults ?? "{}")[name];
    if (typeof options.body === "string") asked[name] = JSON.parse(options.body);
    if (fault === "lost") throw new TypeError("Failed to fetch");
    if (fault === "500") return new Response("Internal Server Error", { status: 500 });
    const response = await send(url, options);
    return fault ? new Response((await response.text()).replace(/(?<=\\n)[^]*|.$/, "")) : response;
  };
  const [address, blobs] = [URL.createObjectURL, new Map()];
  URL.createObjectURL = (blob) => [...blobs.set(address(blob), blob).keys()].at(-1);
  window.downloads = [];
  addEventListener("DOMContentLoaded", () => {
    HTMLAnchorElement.prototype.click = async function () {
      downloads.push([this.download, await blobs.get(this.href).text()]);
    };
  });
}"""


def launch(driver, path):
    if "firefox" in path:
        return driver.firefox.launch(
            channel="moz-firefox", executable_path=path, firefox_user_prefs=FIREFOX_AT_HOME
        )
    flags = ["--no-first-run", *(f"--disable-{name}" for name in QUIET)]
    return driver.chromium.launch(executable_path=path, args=flags)


class Tab:
    """Unless it says otherwise, an action returns once the page has nothing left to do."""

    def __init__(self, page, address):
        self.page = page
        page.set_default_timeout(20_000)
        page.add_init_script(INSTRUMENTS)
        page.goto(address)
        self.rest()

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def rest(self):
        self.page.evaluate(
            """() => new Promise(function look(resolve) {
              document.body.dataset.busy === "false" ? resolve() : setTimeout(look, 5, resolve);
            })"""
        )

    def point_at(self, selector):
        """The middle of an element that is on the screen, and not covered."""
        return self[selector].first.evaluate(
            """(element) => {
              element.scrollIntoView({ block: "nearest" });
              const { x, y, width, height } = element.getBoundingClientRect();
              const point = [x + width / 2, y + height / 2];
              if (element.contains(document.elementFromPoint(...point))) return point;
              throw new Error("it cannot be clicked");
            }"""
        )

    def click(self, *selectors):
        for selector in selectors:
            self.page.mouse.click(*self.point_at(selector))
            self.rest()

    def double_click(self, selector):
        """Slowly enough for the page to answer the first click."""
        self.page.mouse.move(*self.point_at(selector))
        for count in (1, 2):
            self.page.mouse.down(click_count=count)
            self.page.mouse.up(click_count=count)
            self.rest()

    def cells(self, *cells):
        self.click(*map(cell, cells))

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.rest()

    def type(self, moves):
        for move in moves.split():
            self["#move"].fill(move)
            self.press("Enter")
        self.press("Escape")

    def choose(self, name, value):
        self.click(radio(name, value))

    def select(self, selector, value=None, **option):
        self[selector].select_option(value, **option)
        self.rest()

    def game(self, label):
        self.select("#source", label=label)

    def reload(self):
        self.page.reload()
        self.rest()

    def drop(self, text, name="game.sgf"):
        """Drop a file on the page, and do not wait."""
        self.page.evaluate(
            """([text, name]) => {
              const dataTransfer = { files: [new File([text], name)] };
              document.dispatchEvent(Object.assign(new Event("drop"), { dataTransfer }));
            }""",
            [text, name],
        )

    def open(self, text, name="game.sgf"):
        self.drop(text, name)
        self.rest()

    def fail(self, **faults):
        """From now on, only these requests fail."""
        self.page.evaluate("(faults) => (sessionStorage.faults = JSON.stringify(faults))", faults)

    def save(self):
        """The download's name and text."""
        self.click("#save")
        self.page.wait_for_function("() => downloads.length")
        return self.page.evaluate("() => downloads.pop()")

    def saved_tree(self):
        (game,) = raw_games(self.save()[1].encode())
        return tree_of(game)

    def text(self, selector):
        return self[selector].text_content()

    def shows(self, selector, text):
        """Wait for that."""
        expect(self[selector]).to_contain_text(text)

    @property
    def status(self):
        return self.text("#status")

    @property
    def moves(self):
        """The line on show, without the marks of a review."""
        names = self["#moves button"].evaluate_all("(all) => all.map((button) => button.lastChild.data)")
        return [re.sub(r"\?+$", "", name) for name in names]

    @property
    def rates(self):
        return [int(self.text(f"#player{player} b").removesuffix("%")) for player in (0, 1)]

    @property
    def names(self):
        return [self.text(f"#player{player} span") for player in (0, 1)]

    def usable(self, selector):
        return self[selector].is_visible() and self[selector].get_attribute("aria-disabled") != "true"


def cell(number):
    return f"[data-cell='{number}']"


def radio(name, value):
    return f"label:has(input[name={name}][value='{value}'])"
