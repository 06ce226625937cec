// From clicks and keys on the board to moves. A move is the cells of its `clicks`, picked in order.

import { live, mayMove, play } from "./game.js";

export const pointer = { picked: [], hover: null, cursor: 0 };

const continuing = (picked) =>
  live.position.legal.filter(({ clicks }) => picked.every((cell, index) => clicks[index] === cell));

/** The cells that may be picked after those in `picked`. */
export const targets = (picked) =>
  mayMove()
    ? [...new Set(continuing(picked).flatMap(({ clicks }) => clicks.slice(picked.length, picked.length + 1)))]
    : [];

/** The moves that need no further click: at first, those off the board. */
export const complete = (picked) =>
  continuing(picked).filter(({ clicks }) => clicks.length === picked.length);

/** The cell that pointing at `cell` stands for: where pieces drop, any cell of a column will do. */
export function meant(cell) {
  const { look, cols } = live.game;
  return look === "columns" && cell !== null
    ? (targets([]).find((each) => each % cols === cell % cols) ?? null)
    : cell;
}

export function pick(pointed) {
  const cell = meant(pointed);
  const { picked } = pointer;
  if (targets(picked).includes(cell)) pointer.picked = [...picked, cell];
  else pointer.picked = targets([]).includes(cell) && cell !== picked[0] ? [cell] : [];
  const moves = continuing(pointer.picked);
  if (pointer.picked.length && moves.length === 1 && complete(pointer.picked).length) play(moves[0].move);
  live.changed();
}

export function moveCursor(down, across) {
  const { rows, cols } = live.game;
  const within = (value, count) => Math.max(0, Math.min(count - 1, value));
  pointer.cursor =
    within(Math.floor(pointer.cursor / cols) + down, rows) * cols +
    within((pointer.cursor % cols) + across, cols);
  live.changed();
}

/** The cursor's cell in words, for a screen reader. */
export function cursorName() {
  const { cols, rowNames, colNames, players } = live.game;
  const { cursor } = pointer;
  return `${colNames[cursor % cols]}${rowNames[Math.floor(cursor / cols)]}, ${players[live.position.cells[cursor] - 1] ?? "empty"}`;
}
