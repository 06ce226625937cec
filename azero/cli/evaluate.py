"""`azero evaluate`: matches between any players, and their ratings."""

from azero.arena.settings import EvaluateSettings
from azero.cli.settings import parse

ABOUT = """
Play every PLAYER against every other and rate them, or rate the checkpoints of one run.

  azero evaluate connect4 uct:10000 games=200 search.simulations=200
  azero evaluate go9 "gtp:gnugo --mode gtp --chinese-rules --positional-superko --capture-all-dead"
  azero evaluate random rollout:1000 uct:1000 alphabeta:4 game=othello
  azero evaluate checkpoints/go9

A PLAYER is one of:

  NETWORK[@OPTIONS]     a shipped name, a checkpoint file or a run folder; options: simulations, depth,
                        seconds, level, search, lam, net
  raw:NETWORK           the network with no search
  random
  rollout[:OPTIONS]     simulations, depth, seconds, policy (playout, uniform or a NETWORK)
  uct[:OPTIONS]         simulations, depth, seconds, proofs, exploration, rollouts
  alphabeta[:OPTIONS]   depth, simulations, seconds, value (a NETWORK)
  gtp:COMMAND           an outside Go engine

OPTIONS are written seconds=0.5,name=quick. A bare number sets the first, as in go9@800 or alphabeta:6.
sprt=[0,50] stops a match once it can tell a lead of 0 Elo from one of 50.
"""


def main(arguments: list[str]) -> None:
    settings = parse("evaluate", EvaluateSettings, arguments, ABOUT, positional="players")
    from azero.arena.evaluation import evaluate

    evaluate(settings)
