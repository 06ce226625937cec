"""azero on 9x9 Go beside its peers, on one core: self-play beside pgx with mctx, and the search of one
position beside KataGo's CPU build. azero's towers have random weights. Needs `make peers`.

The exit status is 1 if a goal is missed.
"""

import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import psutil
from opponents import katago

import games
from azero.alphazero.settings import PlaySettings, Settings
from azero.arena.agent import Agent
from azero.arena.gtp import GtpEngine
from azero.network.settings import NetSettings
from azero.plugins import Sources
from azero.runs.sizing import resolved
from azero.runs.training import Training
from azero.runs.worker import Play, Spec, Worker
from azero.search.settings import untuned

HERE = Path(__file__).parent
PEERS = HERE.parent / ".venv-peers" / "bin" / "python"
SIMULATIONS, GAMES, SECONDS = 32, 64, 3
GAME = games.make("go9")


def untrained(blocks, channels):
    search, play = untuned("gumbel", simulations=SIMULATIONS), PlaySettings(parallel=GAMES)
    settings = resolved(Settings(net=NetSettings(blocks, channels), search=search, play=play), GAME, 1, "cpu")
    return settings, Training(settings, GAME, Sources(), "cpu").checkpoint()


def selfplay(blocks, channels):
    settings, checkpoint = untrained(blocks, channels)
    worker = Worker(Spec(GAME, settings, Sources(), "cpu"), [0])
    worker.work(Play(0, 0.5), checkpoint.to_bytes())
    report = worker.work(Play(0, SECONDS), None)
    command = [PEERS, HERE / "pgx_selfplay.py", *map(str, (blocks, channels, SIMULATIONS, GAMES, SECONDS))]
    return report.simulations / report.seconds, float(subprocess.check_output(command))


def one_position(blocks, channels, visits=1000):
    def speed(player):
        player.analyze(GAME.start().play("A2").play("J7"), visits)  # warms up, on another position
        started = time.perf_counter()
        player.analyze(GAME.start().play("E5").play("C4"), visits)
        return visits / (time.perf_counter() - started)

    with closing(GtpEngine(katago(visits))) as engine:
        return speed(Agent(untrained(blocks, channels)[1], GAME)), speed(engine)


def main():
    psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[:1])
    met = True
    for work, peer, size, goal in (
        (selfplay, "pgx", (5, 32), 5),
        (selfplay, "pgx", (6, 64), 7),
        (one_position, "KataGo", (6, 96), 10),
    ):
        ours, theirs = work(*size)
        what = f"{work.__name__} {size[0]}x{size[1]}"
        print(f"{what}: azero {ours:,.0f}/s, {peer} {theirs:,.0f}: {ours / theirs:.1f}x (goal {goal}x)")
        met &= ours >= goal * theirs
    sys.exit(not met)


if __name__ == "__main__":
    main()
