"""The paper's experiments, on a run: what each part adds to the search, and how well each predicts."""

import itertools
import json
import time
import zlib
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from azero import hardware
from azero.alphago import apv, policy_play
from azero.alphago.context import Pipeline, Stage
from azero.alphago.method import ROLLOUT
from azero.alphago.settings import STAGES
from azero.alphago.stages import assembled
from azero.alphago.tree_policy import WithTreePolicy
from azero.alphazero import settings as selfplay
from azero.alphazero.episodes import Episodes
from azero.arena.agent import Agent
from azero.arena.display import rating_table, say
from azero.arena.plots import rating_chart
from azero.arena.rating import Rating, Row, fit_ratings, score_interval
from azero.arena.tournament import Entrant, Tournament
from azero.figures import finish, new_figure, png
from azero.files import write_atomic
from azero.network import checkpoint as checkpoints
from azero.network.checkpoint import Checkpoint
from azero.runs.run import prepare, train
from azero.search.player import Budget, Player
from azero.search.playouts import playout_weights
from azero.search.settings import SearchSettings, untuned
from games import Position
from games.errors import UserError

ALPHAGO, RL_PRIORS, ZERO = "policy + value + rollouts", "reinforcement priors", "Zero"
SWEEP = {0.0: "policy + value", 0.25: "λ = 0.25", 0.5: ALPHAGO, 0.75: "λ = 0.75", 1.0: "policy + rollouts"}
WITHOUT_POLICY = {0.0: "value", 0.5: "value + rollouts", 1.0: "rollouts"}
PARTS = (SWEEP[0], ALPHAGO, SWEEP[1], *WITHOUT_POLICY.values(), "policy")
DUELS = ((ALPHAGO, RL_PRIORS), (ALPHAGO, ZERO))
FEWEST_POSITIONS = 10  # a move number that fewer held-out games reach is left out


def _zero(run: Pipeline) -> Checkpoint:
    """The self-play checkpoint whose training cost is nearest to the pipeline's."""
    settings, cost = run.settings, run.costs()["core_minutes"]
    folder = settings.study.zero or str(run.folder.path / "zero")
    if settings.study.zero is None:
        budget = selfplay.RunSettings(folder, max(0.001, cost / run.workers))
        machine: dict[str, Any] = {"workers": run.workers, "device": run.device, "seed": settings.seed}
        zero = selfplay.Settings(
            game=settings.game, run=budget, runtime=selfplay.RuntimeSettings("local"), **machine
        )
        train(prepare(zero, {"run.minutes"}, run.game), run.show)
    found = [checkpoints.read(path) for path in checkpoints.in_run(folder) or [checkpoints.find(folder)]]
    for each in found:
        each.matching_game(run.game)
        workers = each.notes.get("settings", {}).get("workers") or hardware.cores()
        each.progress["core_minutes"] = each.progress.get("minutes", 0) * workers
    return min(found, key=lambda each: abs(each.progress["core_minutes"] - cost))


def _entrants(run: Pipeline, whole: Checkpoint, zero: Checkpoint) -> dict[str, Entrant]:
    timed = Budget(seconds=run.settings.study.seconds)

    def make(
        checkpoint: Checkpoint, search: SearchSettings, budget: Budget, method: Any, seed: int
    ) -> Player:
        source = run.sources.network if checkpoint.kind == "file" else None
        how: dict[str, Any] = {
            "device": run.device,
            "network_source": source,
            "inference": run.settings.net.inference,
        }
        agent = Agent(checkpoint, run.game, search=search, seed=seed, method=method, **how)
        agent.analyze_many([run.game.start()] * 2, Budget(2))  # compiles, or loads, before any clock starts
        agent.budget = budget
        return agent

    search = partial(replace, run.settings.search, name="apv")
    tree_policy = WithTreePolicy(Stage(run, "rollout").arrays["fit"][:, 0])
    sharper = run.network("reinforcement")
    players: dict[str, Any] = {name: (whole, search(lam=lam), timed, None) for lam, name in SWEEP.items()}
    players |= {name: (whole, search(lam=lam), timed, tree_policy) for lam, name in WITHOUT_POLICY.items()}
    players["policy"] = whole, search(), Budget(simulations=0), None
    players[RL_PRIORS] = replace(whole, weights=sharper.weights), search(lam=0.5), timed, None
    players[ZERO] = zero, untuned("puct"), timed, None
    return {name: Entrant(name, partial(make, *player), batches=True) for name, player in players.items()}


def _samples(run: Pipeline, held: Episodes) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """By move number: some held-out games that were still going and have a winner, and their moves so far."""
    starts, step = held.lengths.cumsum() - held.lengths, max(1, run.game.area // 8)
    samples: dict[int, tuple[np.ndarray, np.ndarray]] = {}
    for ply in range(step, run.game.area, step):
        games = np.flatnonzero((held.lengths > ply) & (held.outcomes != 0))
        if len(games) >= (FEWEST_POSITIONS if samples else 1):
            games = games[: run.settings.study.positions]
            samples[ply] = games, held.actions[starts[games, None] + np.arange(ply)]
    if not samples:
        raise UserError("no held-out game has a winner, so there is nothing to predict")
    return samples


def _predictors(run: Pipeline, whole: Checkpoint) -> dict[str, Callable[[list[Position]], np.ndarray]]:
    """Ways to estimate Black's result in each of some positions, all after as many moves."""
    game, count, rng = run.game, run.settings.study.rollouts, np.random.default_rng(run.settings.seed)
    critic = Agent(run.network("value"), game, device=run.device, network_source=run.sources.network)

    def by_network(positions: list[Position]) -> np.ndarray:
        return (1 - 2 * positions[0].to_play) * np.array([each.value for each in critic.evaluate(positions)])

    def by_playout(weights: np.ndarray, position: Position) -> float:
        jobs = np.zeros(count, apv.JOB)
        jobs["seed"], jobs["ply"] = rng.integers(2**63, size=count), position.ply
        apv.roll_out(
            game.rules, weights, jobs, np.tile(np.append(position.state, position.params), (count, 1))
        )
        return float(jobs["value"].mean())

    def by_playouts(rollouts: str) -> Callable[[list[Position]], np.ndarray]:
        weights = playout_weights(game, rollouts, whole.extras[ROLLOUT])
        return lambda positions: np.array([by_playout(weights, position) for position in positions])

    def by_policy(stage: str) -> Callable[[list[Position]], np.ndarray]:
        policies, encoder = [run.evaluator(run.network(stage))], run.encoder()

        def predict(positions: list[Position]) -> np.ndarray:
            lines = np.array([position.actions for position in positions], np.uint16)
            params, means = np.array([position.params for position in positions]), []
            for rows in np.array_split(np.arange(len(lines)), -(-len(lines) // max(1, 1024 // count))):
                plan, each = np.zeros((len(rows) * count, game.max_length), np.int8), rows.repeat(count)
                how = plan, plan > 0, params[each], int(rng.integers(2**63)), lines[each]
                means.append(
                    policy_play.play(game, encoder, policies, *how).outcomes.reshape(-1, count).mean(1)
                )
            return np.concatenate(means)

        return predict

    return {
        "value network": by_network,
        "uniform rollouts": by_playouts("uniform"),
        "fast rollouts": by_playouts("learned"),
        "supervised rollouts": by_policy("supervised"),
        "reinforcement rollouts": by_policy("reinforcement"),
    }


def _errors(run: Pipeline, whole: Checkpoint, known: dict[str, Any], save: Callable[[], None]) -> None:
    """Fill `known` with each predictor's mean squared error by move number, and its seconds a position."""
    held, results = run.examples()[1], {}
    positions: dict[int, list[Position]] = {}
    for ply, (games, lines) in _samples(run, held).items():
        positions[ply], results[ply] = [], held.outcomes[games]
        for params, line in zip(held.params[games], lines, strict=True):
            position: Any = replace(run.game.start(), params=params)
            for number, action in enumerate(line):
                position = position.replay(number % 2, run.game.names[action])
            positions[ply].append(position)
    predictors = _predictors(run, whole)
    for name, predict in predictors.items():
        if name not in known:
            predict(positions[min(positions)][:1])  # compiles, or loads, before the clock starts
            started = time.perf_counter()
            errors = [float(np.mean((predict(positions[ply]) - results[ply]) ** 2)) for ply in positions]
            counts = [len(each) for each in positions.values()]
            seconds = (time.perf_counter() - started) / sum(counts)
            known[name] = {
                "moves": list(positions),
                "positions": counts,
                "errors": errors,
                "seconds": seconds,
            }
            save()
            run.show("predictions", len(known) / len(predictors), {})


def _ratings(rows: Iterable[Row], names: Iterable[str], anchor: str) -> dict[str, Rating]:
    among = set(names)
    return fit_ratings([row for row in rows if among >= {row[0], row[1]}], anchor)


def _chart(path: Path, draw: Callable[[Any], object], **labels: Any) -> None:
    figure, axes = new_figure(width=8, height=4.5)
    draw(axes)
    finish(axes, **labels)
    write_atomic(path, png(figure))


def _report(folder: Path, results: dict[str, Any]) -> None:
    rows, predictions = results["matches"], results["predictions"]
    sweep, parts = _ratings(rows, SWEEP.values(), SWEEP[0]), _ratings(rows, PARTS, "rollouts")
    elos, margins = zip(*((sweep[name].elo, sweep[name].margin) for name in SWEEP.values()), strict=True)
    _chart(
        folder / "lambda.png",
        lambda axes: axes.errorbar(list(SWEEP), elos, margins, fmt="o-", capsize=3),
        xticks=list(SWEEP),
        xlabel="λ, from the value network alone to rollouts alone",
        ylabel="Elo above λ = 0, with 95% intervals",
    )
    write_atomic(folder / "parts.png", rating_chart(parts, "rollouts"))

    def curves(axes: Any) -> None:
        for name, each in predictions.items():
            axes.plot(each["moves"], each["errors"], "o-", label=f"{name}: {1000 * each['seconds']:.3g} ms")
        axes.legend(title="cost of one prediction", frameon=False)

    _chart(folder / "errors.png", curves, xlabel="move number", ylabel="mean squared error of the result")
    say(rating_table({f"λ = {lam:g}": sweep[name] for lam, name in SWEEP.items()}))
    say("")
    say(rating_table(parts))
    say("")
    for first, second, wins, draws, losses in (row for row in rows if tuple(row[:2]) in DUELS):
        low, high = score_interval((wins + draws / 2) / (games := wins + draws + losses), games)
        say(f"{first} against {second}: {wins:g}-{draws:g}-{losses:g} ({low:.0%} to {high:.0%})")
    say(
        "Core-minutes of training: AlphaGo {alphago:.1f}, Zero {zero:.1f}.\n".format(
            **results["core_minutes"]
        )
    )
    for name, each in predictions.items():
        error = np.average(each["errors"], weights=each["positions"])
        say(f"{name:<24}squared error {error:.3f}, {1000 * each['seconds']:.3g} ms a position")
    say(f"\nThe results and the plots are in {folder}")


def study(run: Pipeline) -> None:
    """Measure, print and plot. Each result is saved as it comes, in a folder named after what was asked."""
    for stage in STAGES:
        run.require(stage)
    settings, whole, zero = run.settings, assembled(run), _zero(run)
    asked = {"study": asdict(settings.study), "search": asdict(settings.search), "seed": settings.seed}
    costs = {"alphago": whole.progress["core_minutes"], "zero": zero.progress["core_minutes"]}
    folder = run.folder.path / "study" / f"{zlib.crc32(json.dumps([asked, costs]).encode()):08x}"
    path, fresh = folder / "results.json", asked | {"core_minutes": costs, "matches": [], "predictions": {}}
    results: dict[str, Any] = json.loads(path.read_bytes()) if path.exists() else fresh

    def save() -> None:
        write_atomic(path, json.dumps(results, indent=2, ensure_ascii=False).encode())

    _errors(run, whole, results["predictions"], save)
    rounds = (*itertools.combinations(SWEEP.values(), 2), *itertools.combinations(PARTS, 2))
    pairs, entrants = list(dict.fromkeys((*DUELS, *rounds))), _entrants(run, whole, zero)
    played = len(results["matches"])
    tournament = Tournament(run.game, settings.study.games, settings.seed + played, run.workers)
    for first, second in pairs[played:]:
        tournament.play([(entrants[first], entrants[second])])
        if tournament.failures:
            raise UserError("; ".join(tournament.failures.values()))
        results["matches"].append(tournament.results()[-1].row)
        save()
        run.show("matches", len(results["matches"]) / len(pairs), {})
    _report(folder, results)
