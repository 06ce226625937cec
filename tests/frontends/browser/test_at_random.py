"""A seeded sequence of actions, reloads and failed requests never loses a move, or leaves the board dead."""

import random
import time

import pytest
from frontends.browser.tab import cell, radio, until

REQUESTS = "sources", "position", "think", "review", "prepare", "new", "open"
BUTTONS = "first back forward last hint roll undo resign run review mistake trunk promote previous".split()
SWITCHES = {
    "mode": ["play", "play", "analyse", "watch"],
    "human": [0, 1],
    "overlay": ["none", "search", "policy"],
}
KEYS = "u p h v o w d [ ] Home End ArrowLeft ArrowRight ArrowUp ArrowDown".split()
FILES = "(;SZ[5]RE[B+R];B[cc](;W[bb];B[dd])(;W[dd]))", "(;SZ[5];B[zz])(;SZ[5];B[aa])", "4 4 3", "nonsense"

# Every line of every game in the list of games, as it is stored.
STORED = """async () => {
  const { entries, take } = await import(`${location.origin}/shelf.js`);
  const { pliesTo } = await import(`${location.origin}/record.js`);
  return entries().map(({ id }) => take(id)).flatMap((record) =>
    record.nodes.map((_, last) => pliesTo(record, last).map((id) => record.nodes[id].move).join(" ")));
}"""


class Monkey:
    """It never waits for the page, and clicks wherever a control happens to be."""

    def __init__(self, tab, seed):
        self.tab, self.rng = tab, random.Random(seed)

    def click(self, selector):
        count = self.rng.choice([1] * 9 + [2])
        middles = """(element) => {
          const { x, y, width, height } = element.getBoundingClientRect();
          return width && y > 0 && y + height < innerHeight && [x + width / 2, y + height / 2];
        }"""
        for middle in list(filter(None, self.tab.each(selector, middles)))[:1]:
            self.tab.browser.click(*middle, count)

    def board(self):
        if self.tab.count("#board.chequers"):  # two random cells would seldom be a move
            self.click("#hint")
            self.click("#candidates button")
        else:
            self.click(cell(self.rng.randrange(25)))

    def button(self):
        self.click(f"#{self.rng.choice(BUTTONS)}")

    def switch(self):
        name = self.rng.choice(list(SWITCHES))
        self.click(radio(name, self.rng.choice(SWITCHES[name])))

    def key(self):
        self.tab.browser.press(self.rng.choice(KEYS), 0)

    def branch(self):
        self.click(
            self.rng.choice(["#onward button", "#instead button", "#moves button", "#candidates button"])
        )

    def network(self):
        index = self.rng.randrange(3)  # Go, Connect Four, or a game with dice
        if labels := self.tab.texts("#source option"):
            self.tab.set("#source", labels[index], wait=False)

    def dialog(self):
        opener, choice = self.rng.choice(
            [("#new", "#new-start"), ("#games", "#game-list li:last-child .entry")]
        )
        self.click(opener)
        self.click(choice)
        self.tab.browser.press("Escape", 0)

    def file(self):
        self.tab.drop(self.rng.choice(FILES))

    def reload(self):
        self.tab.browser.reload()

    def weather(self):
        failing = self.rng.sample(REQUESTS, self.rng.choice([0, 0, 0, 1, 1, 3]))
        self.tab.fail(**{name: self.rng.choice(["lost", "500", "cut"]) for name in failing})

    def act(self):
        common = [self.board] * 10 + [self.button, self.key] * 3 + [self.switch, self.weather] * 2
        self.rng.choice([*common, self.branch, self.network, self.dialog, self.file, self.reload])()
        time.sleep(self.rng.choice([0, 0, 0.02, 0.06]))


def check(tab):
    """Returns how many lines have been played."""
    tab.fail()
    until(lambda: tab.count("#source option"))
    tab.choose("mode", "analyse")
    until(lambda: "Trying again" not in tab.text("#alert"))
    tab.click("#first")
    tab.click("#choices button" if tab.visible("#roll") else cell(4))
    assert tab.count("#moves [aria-current]") == 1  # the board took a move
    seen = set(tab.run("() => JSON.parse(sessionStorage.seen ?? '[]')"))
    assert seen - {""} <= set(tab.run(STORED))
    tab.choose("mode", "play")
    return len(seen)


@pytest.mark.parametrize(
    ("seed", "rounds"), [(0, 1), *(pytest.param(seed, 12, marks=pytest.mark.slow) for seed in (1, 2, 3))]
)
def test_no_move_is_lost_and_the_board_stays_alive(tab, seed, rounds):
    monkey = Monkey(tab, seed)
    for _ in range(rounds):
        for _ in range(40):
            monkey.act()
        lines = check(tab)
    assert lines > rounds
