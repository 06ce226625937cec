"""How long `azero serve` keeps a person waiting, timed inside headless Chromium.

A reply runs from the click to the frame that shows the network's move. A review runs from choosing a
file to the frame with its last move judged. The exit status is 1 if a goal is missed.
"""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import time

from playwright.sync_api import Page, sync_playwright

import azero
from games import sgf

REPLY_GOAL, REVIEW_GOAL = 0.3, 5.0  # seconds
REPLIES, REVIEWED_MOVES = 20, 60
QUIET = "background-networking", "component-update", "sync", "quic", "gpu"

# `window.waited` becomes the seconds from the next such event until the page rests with that many moves.
TIMER = """([type, count]) => {
  window.waited = new Promise((resolve) => document.addEventListener(type, ({ timeStamp }) => {
    const look = () => {
      const moves = document.getElementById("moves").children.length;
      const over = !document.getElementById("verdict").hidden;
      const done = (moves >= count || over) && document.body.dataset.busy === "false";
      done ? resolve((performance.now() - timeStamp) / 1000) : requestAnimationFrame(look);
    };
    requestAnimationFrame(look);
  }, { once: true, capture: true }));
}"""


def self_played(source: str) -> sgf.Record:
    """A game of the network's own, with no passes, so that it lasts."""
    agent = azero.load(source, seed=0)
    position = agent.game.start()
    while position.ply < REVIEWED_MOVES:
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
        page.evaluate(TIMER, ["click", position.ply + 1])
        page.click(f"[data-cell='{clicks[0]}']" if clicks else "#choices button")
        seconds.append(page.evaluate("window.waited"))
        if not position.over:
            position = position.play(page.evaluate("moves.lastChild.lastChild.data"))
    return seconds


def review(page: Page, record: sgf.Record) -> float:
    page.evaluate(TIMER, ["change", len(record.moves)])
    page.set_input_files("#file", {"name": "game.sgf", "mimeType": "text/plain", "buffer": sgf.dumps(record)})
    seconds: float = page.evaluate("window.waited")
    assert page.evaluate("graph.querySelector('.curve').points.length") == len(record.moves) + 1
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", nargs="?", default="go9", help="a network that plays Go")
    source = parser.parse_args().checkpoint
    record = self_played(source)
    with sync_playwright() as driver:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in QUIET)]
        page = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        started = time.perf_counter()
        command = [sys.executable, "-m", "azero", "serve", source, "port=0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                page.goto(re.findall(r"http\S+", server.stdout.readline())[0])
                page.wait_for_selector("body[data-busy=false]", timeout=300_000)
                print(f"from the command to the board: {time.perf_counter() - started:.1f} s")
                waits, reviewed = replies(page, source), review(page, record)
            finally:
                server.terminate()
    print(
        f"{len(waits)} replies: median {1000 * statistics.median(waits):.0f} ms, "
        f"slowest {1000 * max(waits):.0f} ms (goal {1000 * REPLY_GOAL:.0f} ms)"
    )
    print(f"review of {REVIEWED_MOVES} moves: {reviewed:.1f} s (goal {REVIEW_GOAL:.0f} s)")
    sys.exit(max(waits) >= REPLY_GOAL or reviewed >= REVIEW_GOAL)


if __name__ == "__main__":
    main()
