"""The stages of Silver et al. (2016). Each leaves its product in the folder, and returns its figures."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from azero.alphago import examples
from azero.alphago import pattern_fit as rollout
from azero.alphago.policy_play import BATCH, UNIFORM, Lesson
from azero.alphago.workshop import Stage, Workshop
from azero.alphazero import settings as selfplay
from azero.alphazero.episodes import Episodes, concatenate
from azero.alphazero.learner import Learner
from azero.alphazero.replay import Batch, Replay
from azero.files import write_atomic
from azero.network import checkpoint as checkpoints
from azero.network.checkpoint import Checkpoint
from azero.network.tower import Tower
from azero.runs.folder import RunFolder
from azero.runs.resume import check_game
from azero.runs.worker import Play, Spec, Worker
from azero.search import playouts
from azero.search.mcts.expansion import Evaluator
from games import sgf
from games.errors import UserError

log = logging.getLogger(__name__)

Figures = dict[str, float]

NAMED_SKIPS = 5  # on the screen; a file names them all
CURVE_TESTS, FINAL_TESTS = 1024, 32_768  # held-out positions that are drawn for a figure
SIDE_VALUE_WEIGHT, BASELINE_WEIGHT = 0.1, 0.2  # of each policy network's own value head, in its loss
REINFORCE_BATCH = 1024
LARGEST_POOL = 30
LARGEST_SCALING = 0.1  # of the logits' logarithm, in one update
VALUE_GAMES_SHARE = 0.75  # of the value stage's time


def games(shop: Workshop) -> Figures:
    """Import the games to learn from, or have the teacher play them."""
    settings, stage = shop.settings, Stage(shop, "games", shop.settings.seconds("games"))
    if not (settings.sgf or settings.replay):
        _demonstrate(shop, stage)
    elif not stage.header:
        stage.add(
            _from_sgf(shop, stage) if settings.sgf else _from_run(shop, RunFolder(settings.replay or ""))
        )
        stage.save({}, {})
    trained, held = examples.split(stage.games(), settings.held_out, shop.turns)
    return stage.counters | {"positions": trained.rows, "held_out_positions": held.rows}


def _from_sgf(shop: Workshop, stage: Stage) -> Episodes:
    collection = sgf.collect(shop.settings.sgf, shop.game.rows)
    episodes, skipped = examples.from_records(shop.game, collection.records)
    skipped, path = collection.skipped + skipped, stage.folder.path / "skipped.txt"
    log.info(
        "Read %d games, dropped %d duplicates, skipped %d.",
        episodes.games,
        collection.duplicates,
        len(skipped),
    )
    for line in skipped[:NAMED_SKIPS]:
        log.info("  %s", line)
    if skipped:
        write_atomic(path, "".join(f"{line}\n" for line in skipped).encode(errors="replace"))
        log.info("  They are all in %s.", path)
    if episodes.games < 2:
        raise UserError(f"sgf: there are too few games of {shop.game.label}; game.size sets the board")
    return episodes


def _from_run(shop: Workshop, run: RunFolder) -> Episodes:
    header, _ = next(run.states(repair=False), ({}, {}))
    if not (run.exists and header and header["replay"]["files"]):
        raise UserError(f"replay: {run.path} is not a self-play run with stored games")
    check_game(run.describe()[0], shop.game, str(run.path), options=False)
    return concatenate([run.read_replay(name) for name, _ in header["replay"]["files"]])


def _demonstrate(shop: Workshop, stage: Stage) -> None:
    """The teacher's self-play. Its search's policy is the target, which teaches more than the move alone."""

    @cache
    def workers() -> list[Worker]:
        try:
            teacher = checkpoints.read(checkpoints.find(shop.settings.teacher or shop.game.label))
            teacher.matching_game(shop.game)
        except ValueError as error:
            raise UserError(f"teacher: {error}; or give games to learn from, with sgf=") from error
        settings = selfplay.resolved(selfplay.Settings(net=teacher.net), shop.game, shop.workers, shop.device)
        spec = Spec(
            shop.game, settings, shop.sources.network if teacher.kind == "file" else None, shop.device
        )
        made = [Worker(spec, [int(stage.rng.integers(2**63))]) for _ in range(shop.workers)]
        for worker in made:
            worker.work(Play(0), teacher.to_bytes())
        return made

    for _ in stage.work(lambda: {"games": stage.counters["games"]}, axis="evaluations"):
        task = Play(0, seconds=0.5, games=0 if stage.counters["games"] else 8)
        for report in shop.together([partial(worker.work, task, None) for worker in workers()]):
            stage.counters["evaluations"] += report.evaluations
            if report.episodes is not None:
                stage.add(report.episodes)


def _test(evaluator: Evaluator, replay: Replay, count: int) -> Figures:
    """How often the favourite move is the target's, and the value's squared error, in random draws."""
    rng, hits, errors = np.random.default_rng(0), [], []
    for _ in range(-(-min(count, 8 * len(replay)) // BATCH)):
        batch = replay.sample(BATCH, rng)
        outputs = evaluator(batch.planes)
        hits.append(outputs.policy.argmax(1) == batch.policy.argmax(1))
        errors.append((outputs.value - batch.outcome) ** 2)
    return {"accuracy": float(np.mean(hits)), "value_error": float(np.mean(errors))}


def _fit(
    stage: Stage,
    learner: Learner,
    games: tuple[Episodes, Episodes],
    figure: str,
    prepare: Callable[[Batch], Batch] = lambda batch: batch,
) -> Figures:
    """Train a network on the first games, and follow one of `_test`'s figures on the second."""
    shop, size = stage.workshop, learner.settings.batch or 0
    trained, held = map(shop.replay, games)
    wanted = getattr(shop.settings.epochs, stage.name) * len(trained)

    def figures() -> Figures:
        tested = _test(shop.evaluator(shop.checkpoint(learner, trained)), held, CURVE_TESTS)
        losses = {name: loss for name, loss in learner.take_figures().items() if loss and "loss/" in name}
        return {f"held_out/{figure}": tested[figure]} | losses

    stage.restore(learner)
    for progress in stage.work(figures, learner.state, lambda: learner.steps * size / wanted):
        learner.step(prepare(trained.sample(size, stage.rng)), progress)
        stage.counters["steps"] = learner.steps
    checkpoint = shop.checkpoint(learner, trained)
    checkpoint.write(shop.path_of(stage.name))
    evaluator = shop.evaluator(checkpoint)
    return stage.counters | {
        "epochs": learner.steps * size / len(trained),
        f"training_{figure}": _test(evaluator, trained, FINAL_TESTS // 4)[figure],
        f"held_out_{figure}": _test(evaluator, held, FINAL_TESTS)[figure],
    }


def supervised(shop: Workshop) -> Figures:
    """Learn to predict the games' moves."""
    stage = Stage(shop, "supervised", shop.settings.seconds("supervised"))
    return _fit(stage, shop.learner(value_weight=SIDE_VALUE_WEIGHT), shop.examples(), "accuracy")


def fast_rollouts(shop: Workshop) -> Figures:
    """Learn the same with the linear policy. A step is one game under one symmetry."""
    stage, (trained, held) = Stage(shop, "rollout", shop.settings.seconds("rollout")), shop.examples()
    fit, counters, turns = stage.arrays.get("fit", rollout.new_fit()), stage.counters, shop.turns
    wanted, choices = shop.settings.epochs.rollout * trained.games, trained.games * len(turns)
    order = np.random.default_rng(shop.settings.seed).permutation(choices)

    def test(policy: np.ndarray, count: int) -> Figures:
        return rollout.visit(policy, held, np.arange(min(count, held.games)) * len(turns), turns, 0)

    def figures() -> Figures:
        return {f"held_out/{name}": value for name, value in test(fit, 200).items()}

    for progress in stage.work(figures, lambda: ({}, {"fit": fit}), lambda: counters["steps"] / wanted):
        chunk = order[int(counters["steps"]) % choices :][:500]
        rollout.visit(fit, trained, chunk, turns, rollout.RATE * min(1, 2 * (1 - progress)))
        counters["steps"] += len(chunk)
    final = rollout.tempered(fit)
    result = {
        "epochs": counters["steps"] / trained.games,
        "untempered_accuracy": test(fit, held.games)["accuracy"],
        "held_out_accuracy": test(final, held.games)["accuracy"],
    }
    data = playouts.to_bytes(shop.game, rollout.weights_of(final), result | {"games": trained.games})
    write_atomic(shop.path_of("rollout"), data)
    return counters | result


def _duel(
    shop: Workshop,
    first: Evaluator,
    second: Evaluator,
    count: int,
    rng: np.random.Generator,
    lessons: list[Lesson] | None = None,
) -> tuple[Episodes, float]:
    """Games with alternate colours, and `first`'s score. The komi varies if they are for `lessons`."""
    plan = (np.arange(count)[:, None] + np.arange(shop.game.max_length)) % 2
    episodes = shop.play([first, second], plan, plan == 0, rng, lessons is not None, lessons)
    return episodes, float((1 + episodes.outcomes * (1 - 2 * plan[:, 0])).mean() / 2)


def policy_gradient(lesson: Lesson, sharpen: float) -> Batch:
    """REINFORCE with a baseline, and `sharpen` times a penalty on entropy, as a batch for the learner.

    A cross-entropy whose targets sum to zero has minus those targets as its gradient. So moves that were
    never on offer get none, which matters: a loser could otherwise shed its loss onto them without end.
    """
    policy, outcome = lesson.policy, lesson.outcome
    slopes, logs = -policy, np.log(policy + 1e-30)
    slopes[np.arange(len(slopes)), lesson.played] += 1
    surer = policy * (logs - (policy * logs).sum(1, keepdims=True))
    targets, zeros = (outcome - lesson.value)[:, None] * slopes + sharpen * surer, np.zeros_like(outcome)
    no_owners = np.zeros((len(zeros), 0), np.float32)
    return Batch(lesson.planes, targets, outcome, outcome, zeros, no_owners, zeros, np.ones_like(outcome))


def temperature_gradient(lesson: Lesson) -> float:
    """The policy gradient, for one move, along the logarithm of a factor on all the logits."""
    logs = np.log(lesson.policy + 1e-30)
    slopes = logs[np.arange(len(logs)), lesson.played] - (lesson.policy * logs).sum(1)
    return float(np.mean((lesson.outcome - lesson.value) * slopes))


def _scale_logits(tower: Tower, factor: float) -> None:
    shape = tower.shape
    for layer, rows in (
        (tower.per_cell, slice(shape.action_planes)),
        (tower.whole, slice(1 + shape.score, None)),
    ):
        layer.weight.data[rows] *= factor
        layer.bias.data[rows] *= factor


def reinforcement(shop: Workshop) -> Figures:
    """Improve the supervised policy by REINFORCE, against random earlier versions of itself."""
    settings, train, start = shop.settings.reinforce, shop.settings.train, shop.network("supervised")
    stage = Stage(shop, "reinforcement", shop.settings.seconds("reinforcement"))
    rates = {"rate": settings.rate * train.rate, "muon_rate": settings.rate * train.muon_rate}
    learner = shop.learner(start, average=1, value_weight=BASELINE_WEIGHT, **rates)
    learner.model.eval()  # freezes the batch norms, so that the network which learns is the one that played
    stage.restore(learner)
    pool, counters, scores = stage.folder, stage.counters, list[float]()
    if not pool.checkpoint_names():
        pool.add_checkpoint(start, LARGEST_POOL, None)
    opponents = {
        name: shop.evaluator(checkpoints.read(pool.checkpoint_path(name))) for name in pool.checkpoint_names()
    }
    current = replace(start, weights=learner.weights(), probe=stage.arrays.get("probe", start.probe))
    player, original = shop.evaluator(current), shop.evaluator(start)

    def figures() -> Figures:
        against_pool, scores[:] = float(np.mean(scores)), []
        against_start = _duel(shop, player, original, 64, stage.rng)[1]
        entropy = learner.take_figures()["policy/entropy"]
        return {"score/supervised": against_start, "score/pool": against_pool, "policy/entropy": entropy}

    def state() -> tuple[dict[str, object], dict[str, np.ndarray]]:
        header, arrays = learner.state()
        return header, arrays | {"probe": current.probe}

    for progress in stage.work(figures, state):
        opponent = opponents[stage.rng.choice(list(opponents))]
        lessons: list[Lesson] = []
        episodes, score = _duel(shop, player, opponent, settings.games, stage.rng, lessons)
        moves = Lesson(*map(np.concatenate, zip(*lessons, strict=True)))
        if isinstance(learner.model, Tower):
            # One number takes far fewer games to learn than a whole network, so it has a rate of its own.
            change = settings.temperature_rate * temperature_gradient(moves)
            _scale_logits(learner.model, math.exp(np.clip(change, -LARGEST_SCALING, LARGEST_SCALING)))
        lesson = policy_gradient(moves, settings.sharpen)
        order = stage.rng.permutation(len(lesson.value))
        for rows in np.array_split(order, -(-len(order) // REINFORCE_BATCH)):
            learner.step(Batch(*(column[rows] for column in lesson)), progress)
        current = shop.checkpoint(learner, shop.replay(episodes))
        player.load(current)
        scores.append(score)
        counters["games"], counters["steps"] = counters["games"] + episodes.games, learner.steps
        counters["evaluations"] += len(episodes.actions)
        if counters["games"] // settings.games % settings.pool_every == 0:
            opponents[pool.add_checkpoint(current, LARGEST_POOL, None)] = shop.evaluator(current)
            opponents = {name: opponents[name] for name in pool.checkpoint_names()}
    current.write(shop.path_of("reinforcement"))
    score = _duel(shop, player, original, settings.test_games, stage.rng)[1]
    return counters | {"score_against_supervised": score}


def value_plan(count: int, area: int, length: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Policy 0 plays up to one uniformly random move, and policy 1 after it. The next position is kept."""
    since = np.arange(length) - rng.integers(area + area // 4, size=(count, 1))
    return np.select([since < 0, since == 0], [0, UNIFORM], 1), since == 1


def value(shop: Workshop) -> Figures:
    """Learn who wins under the reinforcement policy, from one position a game, as more would overfit."""
    start, seconds, game = shop.network("supervised"), shop.settings.seconds("value"), shop.game
    policies = [shop.evaluator(start), shop.evaluator(shop.network("reinforcement"))]
    source = Stage(shop, "value-games", VALUE_GAMES_SHARE * seconds)
    for _ in source.work(lambda: {"games": source.counters["games"]}, axis="evaluations"):
        plan = value_plan(2 * BATCH * shop.workers, game.area, game.max_length, source.rng)
        episodes = shop.play(policies, *plan, source.rng)
        source.counters["evaluations"] += len(episodes.actions)
        source.add(examples.chosen(episodes, plan[1].argmax(1) < episodes.lengths))
    figures = _fit(
        Stage(shop, "value", (1 - VALUE_GAMES_SHARE) * seconds),
        shop.learner(start),
        examples.split(source.games(), shop.settings.held_out, shop.turns),
        "value_error",
        lambda batch: batch._replace(policy=np.zeros_like(batch.policy)),
    )
    return figures | {name: figures[name] + count for name, count in source.counters.items()}


def assembled(shop: Workshop) -> Checkpoint:
    """The supervised policy, with the value network and the rollout policy if those stages are done."""
    checkpoint = replace(
        shop.network("supervised"), progress=shop.progress(), notes={"alphago": shop.results}
    )
    if "value" in shop.results:
        critic = shop.network("value")
        checkpoint.value_weights, checkpoint.probe = (
            critic.weights,
            np.concatenate([checkpoint.probe, critic.probe]),
        )
    if "rollout" in shop.results:
        checkpoint.rollout = playouts.read(shop.path_of("rollout"))
    return checkpoint


BY_NAME = {
    "games": games,
    "supervised": supervised,
    "rollout": fast_rollouts,
    "reinforcement": reinforcement,
    "value": value,
}
