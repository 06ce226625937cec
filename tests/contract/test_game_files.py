"""A user's own game: loading, caching, pickling, fingerprints and `azero new-game`."""

import pickle
import subprocess
import sys
import traceback
from pathlib import Path

import pytest

import games
from azero.cli import main
from games.contract.loader import from_source, import_source
from games.errors import UserError

ROOT = Path(__file__).parents[2]
THREE = ("5, 5, 4", "5, 5, 3")


def wins_with_three(game):
    position = game.start()
    for move in ("a1", "a5", "b1", "b5", "c1"):
        position = position.play(move)
    return position.over


def test_new_game_writes_a_working_game_and_never_overwrites(game_file, tmp_path, capsys):
    path = tmp_path / "new folder" / "four 'row'.py"
    main(["new-game", str(path)])
    assert f'game.path="{path}"' in capsys.readouterr().out
    game = games.GameSettings("file", str(path)).make()
    games.check(game, moves=300)
    assert (game.label, games.perft(game, 2)) == ("four_row_", 600)
    path.write_text("mine")
    with pytest.raises(SystemExit):
        main(["new-game", str(path)])
    assert "already exists" in capsys.readouterr().err
    assert path.read_text() == "mine"
    assert list(path.parent.iterdir()) == [path]


def test_an_edit_takes_effect_at_once(game_file):
    assert not wins_with_three(games.load(game_file()))
    assert wins_with_three(games.load(game_file(THREE)))


def test_options_that_set_globals_are_not_frozen(game_file):
    path = game_file(("def make() -> games.Game:", "def make(line=4):\n    global LINE\n    LINE = line"))
    short, usual = games.load(path, compiled=False, line=3), games.load(path, compiled=False)
    assert (wins_with_three(short), wins_with_three(usual)) == (True, False)
    assert (short.label, short.options) == ("my_game-line3", {"line": 3})


def test_another_process_gets_the_source_and_the_compiled_code(game_file):
    path = game_file()
    sent = pickle.dumps(games.load(path))
    path.unlink()
    script = (
        "import pickle, sys; game = pickle.load(sys.stdin.buffer);"
        "print(game.start().play('c3').moves, game.kernels.play.stats.cache_hits.total())"
    )
    done = subprocess.run([sys.executable, "-c", script], input=sent, capture_output=True, check=True)
    assert done.stdout.split() == [b"['c3']", b"1"]
    assert not list(path.parent.iterdir())


@pytest.mark.slow
def test_several_processes_compile_one_file_at_once(game_file):
    script = (
        "import games, sys; game = games.load(sys.argv[1]); games.check(game); print(games.perft(game, 2))"
    )
    command = [sys.executable, "-c", script, game_file(("my_game", "crowded"))]
    for _ in ("cold", "warm"):
        running = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
        assert [each.communicate()[0].strip() for each in running] == [b"600"] * 3


def test_uncompiled_rules_print_and_name_the_users_file(game_file, capsys):
    path = game_file(("    return length\n", "    print(f'{cell=}')\n    return {}['key']\n"))
    with pytest.raises(KeyError) as caught:
        games.load(path, compiled=False).start().play("b1")
    frame = traceback.extract_tb(caught.tb)[-1]
    assert (frame.filename, frame.line, capsys.readouterr().out) == (
        str(path),
        "return {}['key']",
        "cell=1\n",
    )


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: f"# coding: latin-1\n# é\n{text}".encode("latin-1"),
    ],
)
def test_files_as_editors_save_them(game_file, save):
    path = game_file()
    text = path.read_text()
    path.write_bytes(save(text))
    game = games.load(path, compiled=False)
    assert game.source.endswith(text)
    assert len(game.start().legal_moves()) == 25


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"x = 1\ndef make(:\n", {}, r"bad\.py, line 2: SyntaxError"),
        (b"\n\nimport nothing_here\n", {}, r"bad\.py, line 3: ModuleNotFoundError"),
        (b"import games\ndef make():\n    return games.Game(name='x')", {}, r"line 3: TypeError: .*'rows'"),
        (b"", {}, r"must define make\(\)"),
        (b"def make(): pass", {}, "must return a games.Game, not NoneType"),
        (b"def make(): pass", {"size": 3}, "game.size does not apply"),
        ("x = 1".encode("utf-16"), {}, "not Python source saved as UTF-8"),
        (b"#" * 4_000_001, {}, "too large"),
        (None, {}, "there is no game file"),
    ],
    ids=range(9),
)
def test_bad_files(game_file, tmp_path, content, options, message):
    if content is not None:
        (tmp_path / "bad.py").write_bytes(content)
    with pytest.raises(UserError, match=message):
        games.load(tmp_path / "bad.py", **options)


@pytest.mark.parametrize(
    ("name", "label"),
    [("../a b/c", "a-b-c"), ("..", "game"), ("go9", "my-go9"), ("NUL", "my-NUL"), ("碁", "碁")],
)
def test_labels_are_safe_folder_names(game_file, name, label):
    path = game_file()
    path.write_text(path.read_text().replace('"my_game"', repr(name)), encoding="utf-8")
    assert games.load(path, compiled=False).label == label


def test_imported_source_is_a_real_module(game_file):
    text = "from dataclasses import dataclass\n@dataclass\nclass Thing:\n    size: 'int'\n"
    module = import_source(text, "things.py")
    assert import_source(text, "things.py") is module
    assert pickle.loads(pickle.dumps(module.Thing(3))) == module.Thing(3)


def test_fingerprints_follow_behaviour(game_file, monkeypatch):
    monkeypatch.setattr(sys.modules["games.contract.fingerprint"], "MOVES", 500)

    def prints(*edits):
        game = games.load(game_file(*edits), compiled=False)
        return games.fingerprint(game), games.fingerprint(game, planes=True)

    rules, inputs = prints()
    assert (rules, inputs) == prints(
        ("# leave out", "# omit"),
        ("MOVER, RESULT, STONES, STATE_SIZE", "STONES, MOVER, RESULT, STATE_SIZE"),
        ("for cell in range(AREA)", "for cell in range(AREA - 1, -1, -1)"),
    )
    assert prints((", (1, -1)):", "):"))[0] != rules
    other_planes = prints(("init=init,", "init=init, planes=lambda state, params, out: out.fill(1),"))
    assert (other_planes[0] == rules, other_planes[1] == inputs) == (True, False)


def test_fingerprints_are_the_same_everywhere():
    """Checkpoints store them."""
    game = games.make("connect4")
    assert (games.fingerprint(game), games.fingerprint(game, True)) == (
        "60e5abf71b99d2e2",
        "ae66cb5209a0f06e",
    )


def test_dots_and_boxes():
    game = games.load(ROOT / "examples" / "dots_and_boxes.py")
    games.check(game, moves=300)
    position = game.start().play("b1").play("a2").play("c2").play("b3")
    assert (position.previous.to_play, position.to_play, position.score) == (1, 1, -1)


def test_a_wide_game_with_repeats():
    game = from_source((ROOT / "tests" / "wide_game.py").read_text())
    games.check(game, moves=300)
    position = game.start()
    while not position.over:
        position = position.play("a1-a1" if position.to_play else "a8-a8")
    assert (game.actions, position.ply, position.winner) == (4000, 40, None)
    assert (position.state == game.start().state).all()


@pytest.mark.parametrize("template", ["pieces", "counters", "dice", "class"])
def test_every_template_passes_the_check(template, tmp_path):
    main(["new-game", str(tmp_path / "mine.py"), f"template={template}"])
    game = games.load(tmp_path / "mine.py")
    games.check(game, moves=300)
    assert game.name == "mine" and repr(game.start())


def test_networks_with_other_planes_meet_in_a_match(game_file, untrained, tmp_path):
    own = (
        (
            "def make()",
            "@games.kernel\ndef planes(state, params, out):\n"
            "    out[:, :, 0] = state[:AREA].reshape(5, 5)\n\n\ndef make()",
        ),
        ("        init=init,", "        init=init, planes=planes, plane_max=(2,),"),
    )
    paths = game_file(name="a.py"), game_file(*own, name="b.py")
    players = [f"{untrained(games.load(path))}@4,game={path}" for path in paths]
    main(["evaluate", *players, "games=2", f"out={tmp_path / 'out'}"])
    assert (tmp_path / "out" / "games.jsonl").read_text().count("\n") == 2
