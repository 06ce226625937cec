"""How long `azero serve` keeps a person waiting, timed inside headless Chromium.

A reply runs from the click to the frame that shows the network's move. A review runs from choosing a
file to the frame with its last move judged. On 19x19, the first mark is timed too, and so are steps
through the game while the search goes on. The exit status is 1 if a goal is missed.
"""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

from playwright.sync_api import FilePayload, Page, sync_playwright

import azero
import games
from games import sgf

REPLY_GOAL, REVIEW_GOAL, STEP_GOAL = 0.3, 5.0, 0.3  # seconds
REPLIES, REVIEWED_MOVES, LARGE_MOVES, STEPS = 20, 60, 240, 20
QUIET = "background-networking", "component-update", "sync", "quic", "gpu"
REVIEWED = "$('#record-note').textContent.startsWith('reviewed')"
# In a game with no mistake, the wait ends when every move has had its first glance.
MARKED = "$('#moves :is(.mistake, .blunder)') || $('#record-note').textContent.startsWith('review')"

# `window.waited` becomes the seconds from the next such event until the frame in which the condition holds.
TIMER = """(type) => {{
  window.waited = new Promise((resolve) => document.addEventListener(type, ({{ timeStamp }}) => {{
    const $ = (selector) => document.querySelector(selector);
    const look = () =>
      {condition} ? resolve((performance.now() - timeStamp) / 1000) : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }}, {{ once: true, capture: true }}));
}}"""


def timed(page: Page, event: str, condition: str, action: Callable[[], object]) -> float:
    page.evaluate(TIMER.format(condition=f"({condition})"), event)
    action()
    seconds: float = page.evaluate("window.waited")
    return seconds


def self_played(source: str, size: int | None, length: int) -> sgf.Record:
    """A game of the network's own, with no passes, so that it lasts."""
    agent = azero.load(source, seed=0)
    position = (games.make("go", size=size) if size else agent.game).start()
    while position.ply < length:
        policy = agent.analyze(position, 0).policy
        position = position.play(max(policy, key=lambda move: (move != "pass", policy[move])))
    return sgf.Record.from_position(position)


def replies(page: Page, source: str) -> list[float]:
    """The person plays the network's first instinct."""
    agent = azero.load(source, seed=0)
    position, seconds = agent.game.start(), list[float]()
    while len(seconds) < REPLIES and not position.over:
        position = position.play(agent.analyze(position, 0).move)
        clicks = agent.game.clicks(position.action or 0)
        target = f"[data-cell='{clicks[0]}']" if clicks else "#choices button"
        answered = f"$('#moves').children.length > {position.ply} && !$('.stale') || $('.verdict')"
        seconds.append(timed(page, "click", answered, partial(page.click, target)))
        if not position.over:
            position = position.play(page.evaluate("moves.lastChild.lastChild.data"))
    return seconds


def opening(page: Page, record: sgf.Record, condition: str) -> float:
    file: FilePayload = {"name": "game.sgf", "mimeType": "text/plain", "buffer": sgf.dumps(record)}
    shown = f"$('#moves').children.length === {len(record.moves)} && ({condition})"
    return timed(page, "change", shown, partial(page.set_input_files, "#file", file))


def steps(page: Page) -> list[float]:
    """Each is to a position that the page has not seen, late in the game."""
    page.keyboard.press("End")
    seconds = []
    for index in range(LARGE_MOVES - 2, LARGE_MOVES - 2 - STEPS, -1):
        shown = f"$('#moves').children[{index}].ariaCurrent && !$('.stale')"
        seconds.append(timed(page, "keydown", shown, partial(page.keyboard.press, "ArrowLeft")))
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "checkpoints", nargs="*", default=["go9", "go"], help="Go networks, the smallest first"
    )
    sources = parser.parse_args().checkpoints
    source = sources[0]
    record, large = self_played(source, None, REVIEWED_MOVES), self_played(sources[-1], 19, LARGE_MOVES)
    with sync_playwright() as driver:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in QUIET)]
        page = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        started = time.perf_counter()
        command = [sys.executable, "-m", "azero", "serve", *sources, "port=0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                page.goto(re.findall(r"http\S+", server.stdout.readline())[0])
                page.wait_for_selector("body[data-busy=false]", timeout=300_000)
                print(f"from the command to the board: {time.perf_counter() - started:.1f} s")
                waits, reviewed = replies(page, source), opening(page, record, REVIEWED)
                first, stepped = opening(page, large, MARKED), steps(page)
            finally:
                server.terminate()
    print(
        f"{len(waits)} replies: median {1000 * statistics.median(waits):.0f} ms, "
        f"slowest {1000 * max(waits):.0f} ms (goal {1000 * REPLY_GOAL:.0f} ms)"
    )
    print(f"review of {REVIEWED_MOVES} moves: {reviewed:.1f} s (goal {REVIEW_GOAL:.0f} s)")
    print(f"19x19, the first mark: {first:.1f} s (goal {REVIEW_GOAL:.0f} s)")
    print(f"the slowest step meanwhile: {1000 * max(stepped):.0f} ms (goal {1000 * STEP_GOAL:.0f} ms)")
    sys.exit(max(waits) >= REPLY_GOAL or max(reviewed, first) >= REVIEW_GOAL or max(stepped) >= STEP_GOAL)


if __name__ == "__main__":
    main()
