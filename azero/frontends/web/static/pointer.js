// From clicks, keys and typed names to moves. A move is the cells of its `clicks`, picked in order.

import { act, playMove } from "./commands.js";
import { toggleDead } from "./moves.js";
import { changed, live, mayMove, node, position, state } from "./state.js";

export const pointer = { hover: null, cursor: 0 };
let picks = { position: null, cells: [] };

/** The cells picked so far, which hold for one position only. */
export const picked = () => (mayMove() && picks.position === position() ? picks.cells : []);

/** Whether the board is turned, so that the person's pieces start at the bottom. */
export const turned = () => live.drawn.board.turns && state.record.human === 1;

const continuing = (cells) =>
  live.drawn.legal.filter(({ clicks }) => cells.every((cell, index) => clicks[index] === cell));

/** The cells that may be picked after those in `cells`. */
export const targets = (cells) =>
  mayMove()
    ? [...new Set(continuing(cells).flatMap(({ clicks }) => clicks.slice(cells.length, cells.length + 1)))]
    : [];

/** The moves that need no further click: at first, those off the board. */
export const complete = (cells) => continuing(cells).filter(({ clicks }) => clicks.length === cells.length);

/** In a count, the stones that a click on `cell` would mark as dead or alive. */
export const groupAt = (cell) =>
  live.drawn.node === node() ? live.drawn.ending?.groups.find((group) => group.includes(cell)) : undefined;

/** The cell that pointing at `cell` stands for: where pieces drop, any cell of a column will do. */
export function meant(cell) {
  const { look, cols } = live.drawn.board;
  return look === "columns" && cell !== null
    ? (targets([]).find((each) => each % cols === cell % cols) ?? null)
    : cell;
}

export function pick(pointed) {
  if (groupAt(pointed)) return act(() => toggleDead(groupAt(pointed)));
  const cell = meant(pointed);
  let cells = picked();
  if (targets(cells).includes(cell)) cells = [...cells, cell];
  else cells = targets([]).includes(cell) && cell !== cells[0] ? [cell] : [];
  const moves = continuing(cells);
  const whole = cells.length && moves.length === 1 && complete(cells).length;
  picks = { position: position(), cells: whole ? [] : cells };
  if (whole) playMove(moves[0].move);
  else changed();
}

/** A move without what people vary: case, spaces, and the dash or x between two cells. */
const squeezed = (name) => name.toLowerCase().replace(/[\s,-]|(?<=\d)x(?=[a-z])/g, "");

export function typeMove(typed) {
  const refuse = (why) => act(() => (live.notice = why));
  if (!mayMove()) return refuse(position()?.ending ? "The game is over." : "It is not your move.");
  const { legal, meanings } = position();
  const found =
    legal.find(({ move }) => move === typed) ??
    legal.find(({ move }) => meanings.get(move) === typed) ??
    legal.find(({ move }) => squeezed(move) === squeezed(typed));
  if (found) playMove(found.move);
  else refuse(`“${typed.slice(0, 40)}” is not a legal move here. One is ${legal[0].move}.`);
}

/** As the person sees the board. */
export function moveCursor(down, across) {
  const { rows, cols } = live.drawn.board;
  const within = (value, step, count) => Math.max(0, Math.min(count - 1, value + (turned() ? -step : step)));
  pointer.cursor =
    within(Math.floor(pointer.cursor / cols), down, rows) * cols +
    within(pointer.cursor % cols, across, cols);
  changed();
}

/** The cursor's cell in words, for a screen reader. */
export function cursorName() {
  const { cols, rowNames, colNames, players } = live.drawn.board;
  const { cursor } = pointer;
  const content = ["empty", ...players][live.drawn.cells[cursor]] ?? "blocked";
  const name = colNames[cursor % cols] + rowNames[Math.floor(cursor / cols)];
  return `${name}, ${content} ${live.drawn.labels[cursor]}`.trim();
}
