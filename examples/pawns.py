"""A game for azero, with pieces that move: a race of pawns, which step forward and capture diagonally.

Reaching the far row wins, and so does leaving the opponent no move. Try `game.size=6`.
"""

import games

SIZE, MOVER = 0, -1  # the one parameter; and the state is the cells, then the player to move
# An action is the pawn's cell in one of six planes: left, straight and right for each player.
WAYS = 3


@games.kernel
def init(state, params):
    size = params[SIZE]
    state[size * (size - 1) : size * size] = 1
    state[:size] = 2


@games.kernel
def target_of(action, size):
    """The cell that the pawn goes to, or -1 if that is off the board."""
    plane, cell = divmod(action, size * size)
    row, col = cell // size + (1 if plane >= WAYS else -1), cell % size + plane % WAYS - 1
    return row * size + col if 0 <= row < size and 0 <= col < size else -1


@games.kernel
def is_legal(state, size, way, cell):
    mover = state[MOVER]
    target = target_of((WAYS * mover + way) * size * size + cell, size)
    return state[cell] == 1 + mover and target >= 0 and state[target] == (0 if way == 1 else 2 - mover)


@games.kernel
def legal(state, params, moves):
    size, count = params[SIZE], 0
    for way in range(WAYS):
        for cell in range(size * size):
            if is_legal(state, size, way, cell):
                moves[count] = (WAYS * state[MOVER] + way) * size * size + cell
                count += 1
    return count


@games.kernel
def play(state, params, action):
    size = params[SIZE]
    state[action % (size * size)], state[target_of(action, size)] = 0, 1 + state[MOVER]
    state[MOVER] = 1 - state[MOVER]


@games.kernel
def to_play(state, params):
    return state[MOVER]


@games.kernel
def outcome(state, params):
    size, stuck, arrived = params[SIZE], True, False
    for cell in range(size * size):
        arrived |= state[cell] == (1 if cell < size else 2 if cell >= size * (size - 1) else -1)
        for way in range(WAYS):
            stuck &= not is_legal(state, size, way, cell)
    if not (stuck or arrived):
        return games.ONGOING
    return games.FIRST_WINS if state[MOVER] == 1 else games.SECOND_WINS


def make(size=5):
    def move_cells(action):
        """What a person clicks: the pawn, then its target."""
        cell, target = action % (size * size), int(target_of(action, size))
        return (cell, target) if target >= 0 else (cell,)

    game = games.Game(
        name="pawns",
        rows=size,
        cols=size,
        params=(size,),
        state_size=size * size + 1,
        max_length=2 * size * size,
        action_planes=2 * WAYS,
        init=init,
        legal=legal,
        play=play,
        to_play=to_play,
        outcome=outcome,
        symmetries=(games.symmetry("mirror", size, size, planes=(2, 1, 0, 5, 4, 3)),),
        second_view=games.symmetry("flip", size, size, planes=(3, 4, 5, 0, 1, 2)),  # both play up the board
        move_cells=move_cells,
        move_name=lambda action: "-".join(map(game.cell_name, move_cells(action))),
    )
    return game
