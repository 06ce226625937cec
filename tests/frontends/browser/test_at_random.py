"""A seeded sequence of actions, reloads and failed requests never loses a move, or leaves the board dead."""

import random

import pytest
from frontends.browser.tab import cell, expect, radio

REQUESTS = "sources", "position", "think", "review", "prepare", "new", "open"
BUTTONS = "first back forward last hint undo resign run review mistake trunk promote previous".split()
SWITCHES = {
    "mode": ["play", "play", "analyse", "watch"],
    "human": [0, 1],
    "overlay": ["none", "search", "policy"],
}
KEYS = (
    "u",
    "p",
    "h",
    "v",
    "o",
    "w",
    "[",
    "]",
    "Home",
    "End",
    "ArrowLeft",
    "ArrowRight",
    "ArrowUp",
    "ArrowDown",
)
FILES = "(;SZ[5]RE[B+R];B[cc](;W[bb];B[dd])(;W[dd]))", "(;SZ[5];B[zz])(;SZ[5];B[aa])", "4 4 3", "nonsense"

# Notes every line of moves that the page lists, unless it is only what a file holds.
WITNESS = """addEventListener("DOMContentLoaded", async () => {
  const { state } = await import("/state.js");
  new MutationObserver(() => {
    const names = [...document.querySelectorAll("#moves button")].map((move) => move.lastChild.data);
    const seen = new Set(JSON.parse(sessionStorage.seen ?? "[]")).add(names.join(" ").replaceAll("?", ""));
    if (state.record.altered) sessionStorage.seen = JSON.stringify([...seen]);
  }).observe(document.getElementById("moves"), { childList: true });
})"""
# Every line of every game in the list of games, as it is stored.
STORED = """async () => {
  const [{ entries, take }, { movesTo }] = await Promise.all([import("/shelf.js"), import("/record.js")]);
  return entries().map(({ id }) => take(id)).flatMap((record) =>
    record.nodes.map((_, last) => movesTo(record, last).map((id) => record.nodes[id].move).join(" ")));
}"""


class Monkey:
    """It never waits for the page, and clicks wherever a control happens to be."""

    def __init__(self, tab, seed):
        self.tab, self.page, self.rng = tab, tab.page, random.Random(seed)

    def click(self, selector):
        box = self.page.evaluate(
            "(s) => document.querySelector(s)?.getBoundingClientRect().toJSON()", selector
        )
        if box and box["width"]:
            middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
            self.page.mouse.click(*middle, click_count=self.rng.choice([1, 1, 1, 2]))

    def board(self):
        self.click(cell(self.rng.randrange(25)))

    def button(self):
        self.click(f"#{self.rng.choice(BUTTONS)}")

    def switch(self):
        name = self.rng.choice(list(SWITCHES))
        self.click(radio(name, self.rng.choice(SWITCHES[name])))

    def key(self):
        self.page.keyboard.press(self.rng.choice(KEYS))

    def branch(self):
        self.click(
            self.rng.choice(["#onward button", "#instead button", "#moves button", "#candidates button"])
        )

    def network(self):
        index = self.rng.randrange(2)
        if self.tab["#source option"].count():
            self.page.select_option("#source", index=index)

    def dialog(self):
        opener, choice = self.rng.choice(
            [("#new", "#new-start"), ("#games", "#game-list li:last-child .entry")]
        )
        self.click(opener)
        self.click(choice)
        self.page.keyboard.press("Escape")

    def file(self):
        self.tab.drop(self.rng.choice(FILES))

    def reload(self):
        self.page.reload()

    def weather(self):
        failing = self.rng.sample(REQUESTS, self.rng.choice([0, 0, 0, 1, 1, 3]))
        self.tab.fail(**{name: self.rng.choice(["lost", "500", "cut"]) for name in failing})

    def act(self):
        common = [self.board] * 10 + [self.button, self.key] * 3 + [self.switch, self.weather] * 2
        self.rng.choice([*common, self.branch, self.network, self.dialog, self.file, self.reload])()
        self.page.wait_for_timeout(self.rng.choice([0, 0, 20, 60]))


def check(tab):
    """Returns how many lines have been played."""
    tab.fail()
    tab["#source option"].first.wait_for(state="attached")
    tab.page.mouse.click(*tab.point_at(radio("mode", "analyse")))
    tab.rest()
    expect(tab["#alert"]).not_to_contain_text("Trying again")
    tab.click("#first")
    tab.cells(4)
    assert tab["#moves [aria-current]"].count() == 1  # the board took a move
    seen = set(tab.page.evaluate("() => JSON.parse(sessionStorage.seen ?? '[]')"))
    assert seen - {""} <= set(tab.page.evaluate(STORED))
    tab.choose("mode", "play")
    return len(seen)


@pytest.mark.parametrize(
    ("seed", "rounds"), [(0, 2), *(pytest.param(seed, 12, marks=pytest.mark.slow) for seed in (1, 2, 3))]
)
def test_no_move_is_lost_and_the_board_stays_alive(tab, seed, rounds):
    tab.page.add_init_script(WITNESS)
    tab.reload()
    monkey = Monkey(tab, seed)
    for _ in range(rounds):
        for _ in range(40):
            monkey.act()
        lines = check(tab)
    assert lines > rounds
