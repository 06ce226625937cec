"""What recent self-play games look like, and signs that a run has stopped learning."""

from collections.abc import Sequence

import numpy as np

from azero.alphazero.episodes import Episodes
from azero.arena.rating import Rating
from games import Game

ENOUGH_GAMES = 200
OPENING = 6  # moves
STALL = 8  # checkpoints


def game_figures(episodes: Episodes) -> dict[str, float]:
    return {
        "games/length": float(episodes.lengths.mean()),
        "games/first_player_wins": float((episodes.outcomes > 0).mean()),
        "games/draws": float((episodes.outcomes == 0).mean()),
        "games/resigned": float((~episodes.finished).mean()),
    }


def diagnose(game: Game, recent: Episodes, ratings: Sequence[Rating]) -> dict[str, str]:
    """A sentence for each thing that looks wrong, by a key that names the kind of trouble."""
    found: dict[str, str] = {}
    if game.players == 1:  # one line of play and one result are then the aim
        return found
    if recent.games >= ENOUGH_GAMES:
        starts = np.cumsum(recent.lengths) - recent.lengths
        openings = recent.actions[
            starts[:, None] + np.minimum(np.arange(OPENING), recent.lengths[:, None] - 1)
        ]
        if np.median(recent.lengths) < min(game.max_length, game.area) / 10:
            found["short"] = "Games end almost at once. Look at play.shortlist, play.resign and game.komi."
        if np.unique(openings, axis=0, return_counts=True)[1].max() > 0.6 * recent.games:
            found["opening"] = "Most games have one opening. Raise play.random_share."
        for player, outcome in enumerate((1, -1)):
            if (recent.outcomes == outcome).mean() > 0.97:
                found["colour"] = (
                    f"{game.player_names[player]} wins nearly every game. Unless the game is solved, "
                    "look at game.komi or game.swap, or raise play.random_share."
                )
    if len(ratings) > STALL and max(r.elo for r in ratings[-STALL // 2 :]) <= min(
        r.elo for r in ratings[-STALL - 1 : -STALL + 1]
    ):
        found["stall"] = (
            f"Elo has not risen over {STALL} checkpoints. Unless the game is solved, try a new run from this "
            "one (run.from) with more net.channels or search.simulations."
        )
    return found


def sample_games(game: Game, episodes: Episodes, count: int = 8) -> str:
    """The last few games as text: a comment with the result, then the moves."""
    lines = []
    for index in range(max(0, episodes.games - count), episodes.games):
        one = episodes.between(index, index + 1)
        result = {1: f"{game.player_names[0]} won", -1: f"{game.player_names[1]} won", 0: "drawn"}[
            int(one.outcomes[0])
        ]
        if game.players == 1:
            result = f"{'solved' if one.outcomes[0] > 0 else 'not solved'}, with a score of {one.scores[0]:g}"
        elif not one.finished[0]:
            result += " by resignation"
        elif game.score and one.outcomes[0]:
            result += f" by {abs(one.scores[0]):g}"
        lines += [f"# {result}", " ".join(game.names[action] for action in one.actions), ""]
    return "\n".join(lines)
