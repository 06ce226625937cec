import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import azero
import games
from azero.alphago import examples, policy_play, stages
from azero.cli import selfplay
from azero.cli.alphago import main
from azero.network import checkpoint
from azero.network.backends.models import as_input
from azero.network.encoding import Outputs, new_encoder
from azero.runs import loop
from azero.runs.records import from_records
from azero.search.settings import SearchSettings
from games import sgf

GO = games.make("go", size=5, komi=0.5)
TURNS = new_encoder(GO, 0, True).actions[0]
SMALL = "game.size=5 game.komi=0.5 net.blocks=1 net.channels=16 train.batch=32 workers=1 device=cpu".split()
QUICK = "run.minutes=0.01 reinforce.games=8 reinforce.pool_every=1 reinforce.test_games=8".split()


def records(count, seed=0):
    """Games in which White always takes the first legal point, which is easy to learn."""
    rng, made = np.random.default_rng(seed), []
    for number in range(count):
        position = GO.start()
        for ply in range(12):
            legal = position.legal_actions()[:-1]
            position = position.play(legal[0] if ply % 2 else int(rng.choice(legal)))
        made.append(sgf.Record.from_position(position, result="BW"[number % 2] + "+R"))
    return made


def results_in(folder):
    return json.loads((folder / "results.json").read_bytes())


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    path, good = tmp_path_factory.mktemp("sgf") / "my games (1).sgf", records(150)
    path.write_bytes(sgf.dumps(*good, good[0]) + b"(;SZ[9];B[aa])(;SZ[5];B[aa];W[aa])(;SZ[5])")
    return path


@pytest.fixture(scope="module")
def run(tmp_path_factory, collection):
    folder = tmp_path_factory.mktemp("alphago")
    learning = ["minutes.rollout=10", "minutes.supervised=10", "epochs.supervised=2", "train.average=1"]
    main([f"run.dir={folder}", f"sgf={collection}", "held_out=0.2", *SMALL, *QUICK, *learning])
    return folder


def test_the_stages_learn_and_bad_games_are_named(run):
    results = results_in(run)
    assert results["games"]["games"] == 150
    assert results["games"]["positions"] + results["games"]["held_out_positions"] == 150 * 12
    assert results["supervised"]["held_out_accuracy"] > 0.2 and results["rollout"]["held_out_accuracy"] > 0.15
    skipped = (run / "games" / "skipped.txt").read_text().splitlines()
    assert len(skipped) == 3 and "game 152" in skipped[0] and "9x9" in skipped[0]
    curves = {path.parent.name for path in run.glob("tensorboard/*/events*")}
    assert curves == {"supervised", "rollout", "reinforcement", "value-games", "value"}


def test_the_checkpoint_takes_priors_from_one_network_and_values_from_another(run):
    position = GO.start().play("C3")
    whole, policy, value = (
        azero.load(path, device="cpu", inference="float")
        for path in (run, run / "supervised.safetensors", run / "value.safetensors")
    )
    mixed, priors, judged = (agent.evaluate([position])[0] for agent in (whole, policy, value))
    assert mixed.policy == priors.policy != judged.policy and mixed.value == judged.value != priors.value
    assert "rollout/weights" in whole.checkpoint.extras and not policy.checkpoint.extras
    for search in (
        SearchSettings("apv"),
        SearchSettings("gumbel"),
        SearchSettings("apv", lam=1, policy=False),
    ):
        whole.configure(replace(search, simulations=50))
        analysis = whole.analyze(position)
        assert analysis.simulations == 50
    assert {round(candidate.prior * 25, 4) for candidate in analysis.candidates} == {1} and whole.evaluations


def test_a_finished_run_stays_as_it_is_and_refuses_other_settings(run):
    before = checkpoint.read(checkpoint.find(run))
    main([f"run.dir={run}"])
    after = checkpoint.read(checkpoint.find(run))
    assert before.progress == after.progress
    assert all((after.extras[name] == weight).all() for name, weight in before.extras.items())
    with pytest.raises(ValueError, match="contradicts"):
        main([f"run.dir={run}", "net.blocks=2"])


def test_an_interrupted_stage_resumes(tmp_path, collection, monkeypatch):
    arguments = ["supervised", f"run.dir={tmp_path}", f"sgf={collection}", "epochs.supervised=0.2", *SMALL]
    steps, step = [], stages.Learner.step

    def counted(learner, *rest):
        steps.append(learner.steps)
        if len(steps) == 5:
            raise KeyboardInterrupt
        step(learner, *rest)

    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    monkeypatch.setattr(stages.Learner, "step", counted)
    with pytest.raises(KeyboardInterrupt):
        main(arguments)
    main(arguments)
    assert steps[:7] == [0, 1, 2, 3, 4, 4, 5] and results_in(tmp_path)["supervised"]["steps"] == steps[-1] + 1


def test_mistakes_are_named_and_do_not_bind_the_folder(tmp_path, collection):
    folder = f"run.dir={tmp_path}"
    for arguments, message in (
        ([f"sgf={collection}", "game.size=7"], "too few games of go7"),
        (["value", *SMALL], "supervised"),
        (["study"], "games"),
        (SMALL, "teacher"),
        ([f"replay={tmp_path}"], "not a self-play run"),
        (["game=hex"], "learns Go"),
        (["all", "sgf=a", "teacher=b"], "one of"),
    ):
        with pytest.raises(ValueError, match=message):
            main([folder, *arguments])
    main(["games", folder, f"sgf={collection}", *SMALL])
    assert results_in(tmp_path)["games"]["games"] == 150


@pytest.mark.slow
def test_a_teacher_plays_the_games_and_the_study_runs(tmp_path, run, capsys):
    main([f"run.dir={tmp_path}", f"teacher={run}", *SMALL, *QUICK])
    assert results_in(tmp_path)["games"]["games"] >= 8
    study = [
        "study",
        f"run.dir={tmp_path}",
        "workers=1",
        "study.games=2",
        "study.seconds=0",
        "study.rollouts=2",
    ]
    main(study)
    (folder,) = (tmp_path / "study").iterdir()
    results = results_in(folder)
    assert len(results["matches"]) == 30 and len(results["predictions"]) == 5
    assert {path.name for path in folder.glob("*.png")} == {"lambda.png", "parts.png", "errors.png"}
    assert "against Zero" in capsys.readouterr().out
    main(study)
    assert results_in(folder) == results


def test_handicap_stones_and_moves_out_of_turn_reach_the_recorded_board():
    (record,) = sgf.parse(b"(;SZ[5]KM[0.5]RE[W+R]AB[bb][dd]AW[aa];W[cc];W[cd];B[ab];W[];B[ba])")
    episodes, skipped = from_records(GO, [record])
    position = GO.start()
    for ply, action in enumerate(episodes.actions):
        position = position.replay(ply % 2, GO.names[action])
    assert (position.cells() == record.positions()[-1].cells()).all()
    assert [GO.names[action] for action in episodes.targets] == [name for _, name in record.moves]
    assert episodes.consistent and not skipped and episodes.outcomes[0] == -1


@given(st.integers(0, 100), st.integers(1, 7))
def test_a_game_and_its_mirror_image_fall_on_one_side_of_the_split(seed, turn):
    episodes, _ = from_records(GO, records(12, seed))
    mirrored = episodes._replace(actions=TURNS[turn][episodes.actions].astype(np.uint16))
    (trained, held), (_, mirrored_held) = (examples.split(each, 0.3, TURNS) for each in (episodes, mirrored))
    assert trained.games + held.games == 12 and trained.consistent and held.consistent
    assert (held.targets == mirrored_held.targets).all()


def test_value_games_follow_the_papers_plan_to_a_clean_end():
    asked = [0, 0]

    def policy(number):
        def evaluate(planes):
            asked[number] += len(planes)
            logits = np.zeros((len(planes), GO.actions), np.float32)
            logits[:, -1] = 50  # it longs to pass
            return Outputs(logits, *np.zeros((2, len(planes)), np.float32), logits[:, :0])

        return evaluate

    plan, taught = stages.value_plan(40, GO.area, GO.max_length, np.random.default_rng(0))
    params = np.tile(GO.params, (40, 1))
    episodes = policy_play.play(GO, new_encoder(GO, 0, True), [policy(0), policy(1)], plan, taught, params, 0)
    random_ply = (plan == policy_play.UNIFORM).argmax(1)
    assert asked[0] == np.minimum(random_ply, episodes.lengths).sum()
    assert asked[1] == np.maximum(episodes.lengths - random_ply - 1, 0).sum()
    for g in range(40):
        game, position = episodes.between(g, g + 1), GO.start()
        for action in game.actions:
            position = position.play(int(action))
        assert position.over and position.score == game.scores[0] and position.outcome == game.outcomes[0]
        assert list(np.flatnonzero(game.counts)) in ([], [random_ply[g] + 1]) and game.lengths[0] > 15


def test_reinforce_favours_a_winners_moves_and_spares_those_not_on_offer():
    def even(planes):
        logits = np.zeros((len(planes), GO.actions), np.float32)
        return Outputs(logits, logits[:, 0] + 0.25, logits[:, 0], logits[:, :0])

    for colour in (0, 1):
        plan, lessons = (np.arange(GO.max_length)[None] + colour) % 2, []
        encoder, params = new_encoder(GO, 0, True), np.array([GO.params])
        game = policy_play.play(GO, encoder, [even, even], plan, plan == 0, params, 0, lessons=lessons)
        lesson, result = stages.policy_gradient(lessons[0], 0), game.outcomes[0] * (1 - 2 * colour)
        assert len(lesson.value) == game.rows and (lesson.value == result).all()
        slopes, offered = lesson.policy / (result - 0.25), GO.area - colour
        assert sorted(slopes[0, slopes[0] != 0]) == pytest.approx(
            [-1 / offered] * (offered - 1) + [1 - 1 / offered]
        )
        taken = lesson.planes[..., :2].any(3).reshape(-1, GO.area)
        assert not slopes[:, :-1][taken].any() and np.abs(slopes.sum(1)).max() < 1e-5


def test_sharpening_is_the_gradient_of_the_entropy():
    logits = torch.tensor([[0.3, -1.0, 2.0]], requires_grad=True)
    torch.special.entr(logits.softmax(1)).sum().backward()
    even = np.zeros(1, np.float32)
    lesson = policy_play.Lesson(None, logits.detach().softmax(1).numpy(), np.array([0]), even, even)
    assert stages.policy_gradient(lesson, 1).policy == pytest.approx(-logits.grad.numpy(), abs=1e-6)


def test_the_temperature_falls_when_favourite_moves_win_and_only_the_policy_changes(run):
    policy, zeros = np.array([[0.8, 0.2, 0.0]] * 2), np.zeros(2)
    lesson = policy_play.Lesson(None, policy, np.array([0, 1]), zeros, np.array([1, -1]))
    assert stages.temperature_gradient(lesson) == pytest.approx(np.log(4) / 2)
    stored = checkpoint.read(run / "supervised.safetensors")
    tower, planes = (
        azero.Agent(stored, GO).module(),
        as_input(torch.tensor(stored.probe)),
    )
    before = tower(planes)
    stages._scale_logits(tower, 2.0)
    for head, after in tower(planes).items():
        assert torch.allclose(after, before[head] * (2 if head == "policy" else 1), atol=1e-5)


@pytest.mark.slow
def test_self_play_with_rollouts_goes_on_from_the_supervised_network(tmp_path, run):
    start, budget = run / "supervised.safetensors", ["run.games=20", "runtime=local", "eval.games=0"]
    selfplay.main([f"run.dir={tmp_path}", f"run.from={start}", "search=apv", "game=go", *SMALL, *budget])
    first, supervised = checkpoint.read(checkpoint.in_run(tmp_path)[0]), checkpoint.read(start)
    assert all((first.weights[name] == weight).all() for name, weight in supervised.weights.items())
    assert checkpoint.read(checkpoint.find(tmp_path)).progress["games"] == 20
