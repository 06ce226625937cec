"""Whole evaluations: a match or a round robin, and a pool of runs."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import games
from azero.arena import display, gtp, plots, report
from azero.arena.display import say
from azero.arena.entrants import PlayerFactory, Spec, distinct, parse
from azero.arena.match import GameRecord, openings
from azero.arena.rating import SequentialTest
from azero.arena.runs import Run, differences, group_seeds, read_run
from azero.arena.settings import MAX_PLAYERS, EvaluateSettings, MatchSettings
from azero.arena.tournament import Entrant, Tournament
from azero.files import write_atomic
from azero.hardware import cores
from azero.network import checkpoint
from azero.progress import LINE_SECONDS, Display
from games import Game
from games.errors import UserError
from games.paths import user_path


def _choose_game(settings: MatchSettings, specs: Sequence[Spec]) -> Game:
    """The game in the settings, or else the first network's with any options that were given."""
    wanted = settings.game
    if first := next((spec for spec in specs if spec.network), None):
        if "game" in first.options and wanted.name == games.AUTO:
            wanted = replace(wanted, name="file", path=first.options["game"])
        stored = checkpoint.read(checkpoint.find(first.network or ""))
        return stored.game_under(wanted)
    if wanted.name != games.AUTO:
        return wanted.make()
    if any(spec.kind == "gtp" for spec in specs):
        return games.make(gtp.GAME, **wanted.given())
    raise UserError("no player is a network, so name the game, as in game=connect4")


def _factory(settings: MatchSettings, specs: Sequence[Spec]) -> PlayerFactory:
    game = _choose_game(settings, specs)
    if game.source is not None:
        games.check(game)
    game.rules  # noqa: B018  compiled once here, not in a race between threads
    next(openings(game, settings.seed, settings.opening))  # refuses an opening that is too long
    return PlayerFactory(game, settings.search, settings.device, settings.timeout, settings.net)


@contextlib.contextmanager
def _holding(
    command: str,
    settings: MatchSettings,
    game: Game,
    matches: int,
    conclude: Callable[[Tournament, Path], None],
    test: SequentialTest | None = None,
) -> Iterator[Tournament]:
    """A tournament with a progress bar. `conclude` reports the finished games, however it ends."""
    report.refuse_to_replace(settings.out, *report.FILES)
    folder = report.new_folder(command, settings.out)
    progress = Display(stderr=True, delay=LINE_SECONDS)
    points, total = Counter[float](), matches * settings.games

    def on_game(first: str, second: str, record: GameRecord) -> None:
        report.append_game(folder, game, first, second, record)
        points[record.points] += 1
        tally = {"W-D-L": f"{points[1]}-{points[0.5]}-{points[0]}"} if matches == 1 < game.players else {}
        progress.show(command, points.total() / total, {"games": f"{points.total():,} of {total:,}", **tally})

    workers = settings.workers or cores()
    tournament = Tournament(game, settings.games, settings.seed, workers, settings.opening, test, on_game)
    try:
        with progress:
            yield tournament
    finally:
        if results := tournament.results():
            conclude(tournament, folder)
            if (
                game.players == 2
                and (different := sum(result.distinct for result in results)) < points.total()
            ):
                say(f"\nOf {points.total():,} games, {different:,} are distinct. Repeats add no evidence.")
            say(f"\nThe results and the games are in {folder}")
        elif settings.out is None:
            folder.rmdir()
    if tournament.failures:
        raise UserError("; ".join(tournament.failures.values()))


def evaluate(settings: EvaluateSettings) -> None:
    """Every player against every other; or, given one run folder, that run's checkpoints."""
    if len(settings.players) == 1:
        if (folder := user_path(settings.players[0])).is_dir():
            return rate_runs("evaluate", settings, [read_run(folder, settings.checkpoints)])
    specs = [parse(text) for text in settings.players]
    if len(specs) == 1 and (settings.game.name, specs[0].network) == (games.AUTO, None):
        raise UserError(f"{settings.players[0]} needs an opponent, or a puzzle")
    factory, test = _factory(settings, specs), settings.test()
    entrants = distinct([factory.entrant(spec) for spec in specs])
    if factory.game.players == 1:
        if test:
            raise UserError("sprt is for matches, and a puzzle has none")
        return _set_puzzle("evaluate", settings, factory.game, entrants)
    if len(entrants) == 1:
        raise UserError(f"{settings.players[0]} needs an opponent; only a run folder can stand alone")
    pairs = list(itertools.combinations(entrants, 2))

    def conclude(tournament: Tournament, folder: Path) -> None:
        results = tournament.results()
        played = {name for result in results for name in (result.first, result.second)}
        anchor = next(entrant.name for entrant in reversed(entrants) if entrant.name in played)
        ratings = tournament.ratings(anchor)
        report.write_summary(folder, tournament, entrants, anchor, settings=asdict(settings))
        say(display.match_table(factory.game, results))
        say("")
        say(display.rating_table(ratings))
        if test:
            say("\n" + _verdict(test, next(iter(tournament.verdicts.values()), None), results[0].first))
        write_atomic(folder / report.PLOT, plots.rating_chart(ratings, anchor))

    with _holding("evaluate", settings, factory.game, len(pairs), conclude, test) as tournament:
        tournament.play(pairs)


def _set_puzzle(command: str, settings: MatchSettings, game: Game, entrants: Sequence[Entrant]) -> None:
    """Each player tries it alone."""

    def conclude(tournament: Tournament, folder: Path) -> None:
        attempts = {result.first: result.attempts for result in tournament.results()}
        report.write_attempts(folder, game, attempts, settings=asdict(settings))
        say(display.puzzle_table(attempts))

    with _holding(command, settings, game, len(entrants), conclude) as tournament:
        tournament.play([(entrant, entrant) for entrant in entrants])


def _verdict(test: SequentialTest, verdict: str | None, player: str) -> str:
    if verdict is None:
        return "The sequential test is undecided; it needs more distinct games."
    accepted, rejected = (test.high, test.low) if verdict == "high" else (test.low, test.high)
    return f"The sequential test puts {player} at {accepted:+g} Elo rather than {rejected:+g}."


def rate_runs(command: str, settings: MatchSettings, runs: Sequence[Run]) -> None:
    """Rate the runs' checkpoints in one pool."""
    if (count := sum(len(run.stages) for run in runs)) > MAX_PLAYERS:
        raise UserError(f"{count} checkpoints are more than {MAX_PLAYERS}; lower checkpoints=")
    specs = [
        [Spec(str(s.path), "network", str(s.path), {"name": s.name}) for s in run.stages] for run in runs
    ]
    factory, groups = _factory(settings, specs[0]), group_seeds(runs)
    chains = [[factory.entrant(spec, check=spec is chain[-1]) for spec in chain] for chain in specs]
    if factory.game.players == 1:
        return _set_puzzle(command, settings, factory.game, list(itertools.chain(*chains)))
    anchor = factory.entrant(parse(settings.anchor))

    def conclude(tournament: Tournament, folder: Path) -> None:
        ratings, entrants = tournament.ratings(anchor.name), [anchor, *itertools.chain(*chains)]
        differing = {key: {run.name: run.settings.get(key) for run in runs} for key in differences(runs)}
        members = {label: [run.name for run in group] for label, group in groups.items()}
        extra = {"groups": members, "differences": differing, "settings": asdict(settings)}
        report.write_summary(folder, tournament, entrants, anchor.name, **extra)
        report.write_curves(folder, groups, ratings)
        if len(runs) == 1:
            say(display.stage_table(runs[0], ratings))
        else:
            finals = [run.stages[-1].name for run in runs if run.stages[-1].name in ratings]
            best = max(finals, key=lambda name: ratings[name].elo, default=anchor.name)
            say(display.run_table(groups, ratings, tournament.ratings(best)))
            say("")
            say(display.difference_table(groups) if differing else "The runs differ only in their seeds.")
        say(f"\nElo is above {anchor.name}, at {settings.search.simulations} simulations a move.")
        write_atomic(folder / report.PLOT, plots.learning_curves(groups, ratings, anchor.name))

    matches = min((count + 1) * settings.rounds - 1, count * (count + 1) // 2)
    with _holding(command, settings, factory.game, matches, conclude) as tournament:
        tournament.climb(chains, anchor, settings.rounds)
