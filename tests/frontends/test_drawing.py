from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

import games
from games import drawing


def shapes(picture, tag):
    return list(ElementTree.fromstring(picture).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


@pytest.mark.parametrize("name", games.catalog.NAMES)
def test_a_position_draws_every_piece_inside_the_picture(name):
    position = games.make(name).start()
    for _ in range(3):
        position = position.play(position.legal_actions()[0])
    circles, (width, height) = shapes(position._repr_svg_(), "circle"), drawing.extent(position.game)
    for content, colour in drawing.piece_colours(position.game).items():
        assert sum(each.get("fill") == colour for each in circles) == np.sum(position.cells() == content)
    assert all(0 < float(each.get("cx")) < width and 0 < float(each.get("cy")) < height for each in circles)


def test_the_last_move_is_marked_where_the_piece_lands():
    piece, dot = shapes(drawing.svg(games.make("connect4").start().play("4")), "circle")
    assert piece.get("fill") == drawing.PIECES["red"]
    assert (dot.get("cx"), dot.get("cy"), dot.get("fill")) == (piece.get("cx"), piece.get("cy"), drawing.LAST)


def test_names_stay_text():
    game = replace(games.make("tictactoe"), col_names=("<script>", "&", "\x00"))
    assert [each.text for each in shapes(drawing.svg(game.start()), "text")][:3] == ["<script>", "&", " "]
