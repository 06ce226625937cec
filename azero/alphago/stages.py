"""The stages of Silver et al. (2016). Each leaves its product in the folder, and returns its figures."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from azero.alphago import pattern_fit
from azero.alphago.context import Figures, Pipeline, Stage
from azero.alphago.method import ROLLOUT, VALUE
from azero.alphago.policy_play import BATCH, UNIFORM, Lesson
from azero.alphazero import settings as selfplay
from azero.alphazero.episodes import Episodes, concatenate
from azero.alphazero.learner import Learner
from azero.alphazero.replay import Batch, Replay
from azero.files import write_atomic
from azero.network import checkpoint as checkpoints
from azero.network.backends.tower import Tower
from azero.network.checkpoint import Checkpoint
from azero.network.encoding import Evaluator
from azero.network.settings import NetSettings
from azero.plugins import Sources
from azero.runs import records
from azero.runs.folder import RunFolder
from azero.runs.resume import check_game
from azero.runs.sizing import resolved
from azero.runs.state import stored_games
from azero.runs.worker import Play, Spec, Worker
from azero.search import playouts
from games.errors import UserError

log = logging.getLogger(__name__)

CURVE_TESTS, FINAL_TESTS = 1024, 32_768  # held-out positions that are drawn for a figure
SIDE_VALUE_WEIGHT, BASELINE_WEIGHT = 0.1, 0.2  # of each policy network's own value head, in its loss
REINFORCE_BATCH = 1024
LARGEST_POOL = 30
LARGEST_SCALING = 0.1  # of the logits' logarithm, in one update
VALUE_GAMES_SHARE = 0.75  # of the value stage's time


def games(run: Pipeline) -> Figures:
    """Import the games to learn from, or have the teacher play them."""
    settings, stage = run.settings, Stage(run, "games")
    if not (settings.sgf or settings.replay):
        _demonstrate(run, stage)
    elif not stage.games:
        stage.counters.games = 0
        stage.add(_from_sgf(run, stage) if settings.sgf else _from_run(run, RunFolder(settings.replay or "")))
        stage.save()
    trained, held = stage.split()
    return stage.costs() | {"positions": trained.rows, "held_out_positions": held.rows}


def _from_sgf(run: Pipeline, stage: Stage) -> Episodes:
    episodes, skipped = records.read(run.settings.sgf, [run.game])
    path = stage.folder.path / "skipped.txt"
    if skipped:
        write_atomic(path, "".join(f"{line}\n" for line in skipped).encode(errors="replace"))
        log.info("  They are all in %s.", path)
    if episodes.games < 2:
        raise UserError(f"sgf: there are too few games of {run.game.label}; game.size sets the board")
    return episodes


def _from_run(run: Pipeline, other: RunFolder) -> Episodes:
    if not (other.exists and other.files("replay")):
        raise UserError(f"replay: {other.path} is not a self-play run with stored games")
    check_game(other.describe()[0], run.game, str(other.path), options=False)
    return concatenate(stored_games(other, run.game))


def _demonstrate(run: Pipeline, stage: Stage) -> None:
    """The teacher's self-play. Its search's policy is the target, which teaches more than the move alone."""
    counters, seconds = stage.counters, run.settings.seconds("games")
    if counters.seconds >= seconds:
        return
    try:
        teacher = checkpoints.read(checkpoints.find(run.settings.teacher or run.game.label))
        teacher = teacher.fitted(teacher.matching_game(run.game))
    except UserError as error:
        raise UserError(f"teacher: {error}; or give games to learn from, with sgf=") from error
    settings = resolved(
        selfplay.Settings(net=NetSettings(**vars(teacher.net))), run.game, run.workers, run.device
    )
    spec = Spec(
        run.game, settings, Sources(run.sources.network if teacher.kind == "file" else None), run.device
    )
    workers = [Worker(spec, [int(stage.rng.integers(2**63))], teacher) for _ in range(run.workers)]
    with stage.loop(seconds, lambda: {"games": counters.games}, axis="evaluations") as loop:
        for _ in loop:
            task = Play(0, seconds=0.5, games=0 if counters.games else 8)
            for report in run.together([partial(worker.work, task, None) for worker in workers]):
                counters.evaluations += report.evaluations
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
    run: Pipeline,
    name: str,
    seconds: float,
    learner: Learner,
    games: tuple[Episodes, Episodes],
    figure: str,
    prepare: Callable[[Batch], Batch] = lambda batch: batch,
) -> Figures:
    """Train a network on the first games, and follow one of `_test`'s figures on the second."""
    stage, size = Stage(run, name, learner), learner.settings.batch or 0
    trained, held = map(run.replay, games)
    wanted = getattr(run.settings.epochs, stage.name) * len(trained)

    def figures() -> Figures:
        tested = _test(run.evaluator(stage.checkpoint(learner, trained)), held, CURVE_TESTS)
        losses = {name: loss for name, loss in learner.take_figures().items() if loss and "loss/" in name}
        return {f"held_out/{figure}": tested[figure]} | losses

    with stage.loop(seconds, figures, done=lambda: learner.steps * size / wanted) as loop:
        for progress in loop:
            learner.step(prepare(trained.sample(size, stage.rng)), progress)
            stage.counters.steps += 1
    checkpoint = stage.checkpoint(learner, trained)
    checkpoint.write(run.path_of(stage.name))
    evaluator = run.evaluator(checkpoint)
    return stage.costs() | {
        "epochs": learner.steps * size / len(trained),
        f"training_{figure}": _test(evaluator, trained, FINAL_TESTS // 4)[figure],
        f"held_out_{figure}": _test(evaluator, held, FINAL_TESTS)[figure],
    }


def supervised(run: Pipeline) -> Figures:
    """Learn to predict the games' moves."""
    learner = run.learner(value_weight=SIDE_VALUE_WEIGHT)
    return _fit(run, "supervised", run.settings.seconds("supervised"), learner, run.examples(), "accuracy")


def fast_rollouts(run: Pipeline) -> Figures:
    """Learn the same with the linear policy. A step is one game under one symmetry."""
    stage, (trained, held) = Stage(run, "rollout"), run.examples()
    fit, counters, turns = stage.arrays.setdefault("fit", pattern_fit.new_fit()), stage.counters, run.turns
    wanted, choices = run.settings.epochs.rollout * trained.games, trained.games * len(turns)
    order = np.random.default_rng(run.settings.seed).permutation(choices)

    def test(policy: np.ndarray, count: int) -> Figures:
        return pattern_fit.visit(policy, held, np.arange(min(count, held.games)) * len(turns), turns, 0)

    def figures() -> Figures:
        return {f"held_out/{name}": value for name, value in test(fit, 200).items()}

    with stage.loop(run.settings.seconds("rollout"), figures, done=lambda: counters.steps / wanted) as loop:
        for progress in loop:
            chunk = order[counters.steps % choices :][:500]
            pattern_fit.visit(fit, trained, chunk, turns, pattern_fit.RATE * min(1, 2 * (1 - progress)))
            counters.steps += len(chunk)
    final = pattern_fit.tempered(fit)
    result = {
        "epochs": counters.steps / trained.games,
        "untempered_accuracy": test(fit, held.games)["accuracy"],
        "held_out_accuracy": test(final, held.games)["accuracy"],
    }
    data = playouts.to_bytes(run.game, pattern_fit.weights_of(final), result | {"games": trained.games})
    write_atomic(run.path_of("rollout"), data)
    return stage.costs() | result


def _duel(
    run: Pipeline,
    first: Evaluator,
    second: Evaluator,
    count: int,
    rng: np.random.Generator,
    lessons: list[Lesson] | None = None,
) -> tuple[Episodes, float]:
    """Games with alternate colours, and `first`'s score. The komi varies if they are for `lessons`."""
    plan = (np.arange(count)[:, None] + np.arange(run.game.max_length)) % 2
    episodes = run.play([first, second], plan, plan == 0, rng, lessons is not None, lessons)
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


def _reinforce(learner: Learner, moves: Lesson, stage: Stage, progress: float) -> None:
    """One update of the policy, from its moves in a batch of games."""
    settings = stage.run.settings.reinforce
    if isinstance(learner.model, Tower):
        # One number takes far fewer games to learn than a whole network, so it has a rate of its own.
        change = settings.temperature_rate * temperature_gradient(moves)
        _scale_logits(learner.model, math.exp(np.clip(change, -LARGEST_SCALING, LARGEST_SCALING)))
    lesson = policy_gradient(moves, settings.sharpen)
    order = stage.rng.permutation(len(lesson.value))
    for rows in np.array_split(order, -(-len(order) // REINFORCE_BATCH)):
        learner.step(Batch(*(column[rows] for column in lesson)), progress)
        stage.counters.steps += 1


def reinforcement(run: Pipeline) -> Figures:
    """Improve the supervised policy by REINFORCE, against random earlier versions of itself."""
    settings, train, start = run.settings.reinforce, run.settings.train, run.network("supervised")
    rates = {"rate": settings.rate * train.rate, "muon_rate": settings.rate * train.muon_rate}
    learner = run.learner(start, average=1, value_weight=BASELINE_WEIGHT, **rates)
    learner.model.eval()  # freezes the batch norms, so that the network which learns is the one that played
    stage = Stage(run, "reinforcement", learner)
    pool, counters, scores = stage.folder, stage.counters, list[float]()
    opponents = {name: run.evaluator(each) for name, each in pool.sound_checkpoints()}
    opponents = opponents or {pool.add_checkpoint(start): run.evaluator(start)}
    current = replace(start, weights=learner.weights(), probe=stage.arrays.get("probe", start.probe))
    player, original = run.evaluator(current), run.evaluator(start)

    def figures() -> Figures:
        against_pool, scores[:] = float(np.mean(scores)), []
        against_start = _duel(run, player, original, 64, stage.rng)[1]
        entropy = learner.take_figures().get("policy/entropy", 0.0)
        return {"score/supervised": against_start, "score/pool": against_pool, "policy/entropy": entropy}

    with stage.loop(run.settings.seconds("reinforcement"), figures) as loop:
        for progress in loop:
            opponent, lessons = list(opponents.values())[stage.rng.integers(len(opponents))], list[Lesson]()
            episodes, score = _duel(run, player, opponent, settings.games, stage.rng, lessons)
            _reinforce(learner, Lesson(*map(np.concatenate, zip(*lessons, strict=True))), stage, progress)
            player.load(current := stage.checkpoint(learner, run.replay(episodes)))
            stage.arrays["probe"] = current.probe
            scores.append(score)
            counters.games += episodes.games
            counters.evaluations += len(episodes.actions)
            if counters.games // settings.games % settings.pool_every == 0:
                opponents[pool.add_checkpoint(current)] = run.evaluator(current)
                pool.thin(LARGEST_POOL)
                opponents = {name: opponents[name] for name in pool.checkpoint_names() if name in opponents}
    current.write(run.path_of("reinforcement"))
    score = _duel(run, player, original, settings.test_games, stage.rng)[1]
    return stage.costs() | {"score_against_supervised": score}


def value_plan(count: int, area: int, length: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Policy 0 plays up to one uniformly random move, and policy 1 after it. The next position is kept."""
    since = np.arange(length) - rng.integers(area + area // 4, size=(count, 1))
    return np.select([since < 0, since == 0], [0, UNIFORM], 1), since == 1


def value(run: Pipeline) -> Figures:
    """Learn who wins under the reinforcement policy, from one position a game, as more would overfit."""
    start, seconds, game = run.network("supervised"), run.settings.seconds("value"), run.game
    policies = [run.evaluator(start), run.evaluator(run.network("reinforcement"))]
    source = Stage(run, "value-games")
    with source.loop(
        VALUE_GAMES_SHARE * seconds, lambda: {"games": source.counters.games}, axis="evaluations"
    ) as loop:
        for _ in loop:
            plan = value_plan(2 * BATCH * run.workers, game.area, game.max_length, source.rng)
            episodes = run.play(policies, *plan, source.rng)
            source.counters.evaluations += len(episodes.actions)
            source.add(episodes.where(plan[1].argmax(1) < episodes.lengths))

    def no_policy(batch: Batch) -> Batch:
        return batch._replace(policy=np.zeros_like(batch.policy))

    seconds *= 1 - VALUE_GAMES_SHARE
    figures = _fit(run, "value", seconds, run.learner(start), source.split(), "value_error", no_policy)
    return figures | {name: figures[name] + count for name, count in source.costs().items()}


def assembled(run: Pipeline) -> Checkpoint:
    """The supervised policy, with the value network and the rollout policy if those stages are done."""
    whole = replace(run.network("supervised"), progress=run.costs(), notes={"alphago": run.results})
    if "value" in run.results:
        critic = run.network("value")
        whole.extras |= {VALUE + name: weight for name, weight in critic.weights.items()}
        whole.probe = np.concatenate([whole.probe, critic.probe])
    if "rollout" in run.results:
        whole.extras[ROLLOUT] = playouts.read(run.path_of("rollout"))
    return replace(whole, method="alphago") if whole.extras else whole


BY_NAME = {
    "games": games,
    "supervised": supervised,
    "rollout": fast_rollouts,
    "reinforcement": reinforcement,
    "value": value,
}
