"""Using the page as a person does."""

import time

from games.go.sgf_reader import tree_of
from games.go.sgf_syntax import raw_games

DESKTOP = 1130, 640
PATIENCE = 180  # seconds; a game may have to be compiled first


def cell(number):
    return f"[data-cell='{number}']"


def radio(name, value):
    return f"label:has(input[name={name}][value='{value}'])"


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


class Tab:
    """Unless it says otherwise, an action returns once the page has nothing left to do."""

    def __init__(self, browser, address):
        self.browser, self.address = browser, address
        self.run = browser.evaluate

    # Looking

    def each(self, selector, function, argument=None):
        """What a JavaScript function gives for each element."""
        mapping = f"""([selector, argument]) =>
          [...document.querySelectorAll(selector)].map((element) => ({function})(element, argument))"""
        return self.run(mapping, [selector, argument])

    def read(self, selector, expression):
        """Of the first element."""
        return self.each(selector, f"(element) => element.{expression}")[0]

    def texts(self, selector):
        return self.each(selector, "(element) => element.textContent")

    def text(self, selector):
        return self.texts(selector)[0]

    def count(self, selector):
        return len(self.texts(selector))

    def visible(self, selector):
        return self.read(selector, "checkVisibility()")

    def usable(self, selector):
        return self.visible(selector) and self.read(selector, "ariaDisabled") != "true"

    def box(self, selector):
        return self.read(selector, "getBoundingClientRect().toJSON()")

    def await_text(self, selector, text):
        until(lambda: text in self.text(selector))

    @property
    def status(self):
        return self.text("#status")

    @property
    def alert(self):
        return self.text("#alert") if self.visible("#alert") else None

    @property
    def moves(self):
        """The line on show, without the marks of a review."""
        return self.run("() => listed()")

    @property
    def rates(self):
        return [int(text.removesuffix("%")) for text in self.texts(".players b")]

    @property
    def names(self):
        return self.texts(".players span")

    @property
    def errors(self):
        """Of the page's scripts, since the tab was opened."""
        return self.run("() => sessionStorage.errors")

    # Doing

    def rest(self):
        self.run(
            """(seconds) => new Promise((resolve, reject) => {
              const look = () => {
                if (sessionStorage.errors) reject(new Error(sessionStorage.errors));
                if (document.body.dataset.busy === "false") resolve();
              };
              addEventListener("error", look);
              new MutationObserver(look).observe(document.body, { attributes: true });
              setTimeout(reject, 1000 * seconds, new Error("the page does not come to rest"));
              look();
            })""",
            PATIENCE,
        )

    def poke(self, selector, count=1):
        """Click the middle of an element, which must not be covered, and do not wait."""
        middle = """(selector) => {
          const element = document.querySelector(selector);
          element.scrollIntoView({ block: "nearest" });
          const { x, y, width, height } = element.getBoundingClientRect();
          const point = [x + width / 2, y + height / 2];
          if (element.contains(document.elementFromPoint(...point))) return point;
          throw new Error(`${selector} cannot be clicked`);
        }"""
        self.browser.click(*self.run(middle, selector), count)

    def click(self, *selectors, count=1):
        for selector in selectors:
            self.poke(selector, count)
            self.rest()

    def cells(self, *cells):
        self.click(*map(cell, cells))

    def choose(self, name, value):
        self.click(radio(name, value))

    def focus(self, selector):
        self.read(selector, "focus({ focusVisible: true })")

    def press(self, *keys, repeats=0):
        for key in keys:
            self.browser.press(key, repeats)
            self.rest()

    def type(self, moves):
        self.focus("#move")
        for move in moves.split():
            self.each("#move", "(field, move) => (field.value = move)", move)
            self.press("Enter")
        self.press("Escape")

    def set(self, selector, value, wait=True):
        """A field, a slider or a menu, whose choice may be given by its label."""
        setting = """(field, value) => {
          field.value = [...(field.options ?? [])].find(({ label }) => label === value)?.value ?? value;
          for (const type of ["input", "change"]) field.dispatchEvent(new Event(type));
        }"""
        self.each(selector, setting, value)
        if wait:
            self.rest()

    def drop(self, text, name="game.sgf"):
        """Drop a file on the page, and do not wait."""
        self.run(
            """([text, name]) => {
              const dataTransfer = { files: [new File([text], name)] };
              document.dispatchEvent(Object.assign(new Event("drop"), { dataTransfer }));
            }""",
            [text, name],
        )

    def open(self, text, name="game.sgf"):
        self.drop(text, name)
        self.rest()

    def save(self):
        """The download's name and text."""
        self.click("#save")
        until(lambda: self.run("() => downloads.length"))
        return self.run("() => downloads.pop()")

    def saved_tree(self):
        (game,) = raw_games(self.save()[1].encode())
        return tree_of(game)

    def fail(self, **faults):
        """From now on, only these requests fail."""
        self.run("(faults) => (sessionStorage.faults = JSON.stringify(faults))", faults)

    def enter(self):
        self.browser.resize(*DESKTOP)
        self.browser.go(self.address)
        self.rest()

    def reload(self):
        self.browser.reload()
        self.rest()

    def forget(self):
        """Leave the page, and clear what it stored."""
        self.browser.go(f"{self.address}icon.svg")
        self.run("() => [localStorage, sessionStorage].forEach((storage) => storage.clear())")
