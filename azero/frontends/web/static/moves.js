// What can be done within one game. Nothing here removes a move.

import { follow, fork, grow, movesTo, reviewed, setTip, touch } from "./record.js";
import { editable, line, live, node, position, seatNames, state, undoPoint } from "./state.js";

/** Put node `at` on the board, within the line that ends at `end`. */
export function goTo(at, end = state.record.end) {
  if (at !== state.record.at) Object.assign(live, { hint: false, rolling: false, preview: null });
  Object.assign(state.record, { at, end });
}

/** A game's players are whoever last played in it. A file's keep their names. */
function sign(record) {
  if (record.file) return;
  record.info.DT ??= new Date().toLocaleDateString("sv"); // the local day, as 2024-12-31
  if (state.mode !== "analyse") record.players = seatNames();
}

/** Go on to a child. From the tip of an open game, the game itself goes on; from elsewhere, a variation. */
function enter(child, end) {
  const { record } = state;
  if (record.tip === node(child).parent && editable() && node(record.tip).resigned == null) {
    setTip(record, end);
    sign(record);
  }
  goTo(child, end);
}

/** Show a move that is in the record already, with what followed it. */
export function turnTo(id) {
  enter(id, line().includes(id) ? state.record.end : follow(state.record, id));
}

/** A null `player` makes it a roll. */
export function play(move, player = position().toPlay) {
  const child = grow(state.record, state.record.at, { move, player });
  if (state.mode === "analyse") turnTo(child);
  else enter(child, child); // whatever followed it before, the network answers afresh
}

/** The moves that are taken back stay as a variation. */
export function undo() {
  const { record } = state;
  const target = undoPoint();
  if (target === record.at) {
    delete node().resigned;
    touch(record);
  } else if (record.at === record.tip && editable()) setTip(record, target);
  goTo(target, target);
}

export function resign() {
  const { record } = state;
  node().resigned = record.human;
  if (record.at === record.tip) sign(record);
  touch(record);
}

/** In Analyse that is where the line left the game, and otherwise where the game goes on. */
export function backToGame() {
  const { record } = state;
  goTo(state.mode === "analyse" ? fork(record, record.at) : record.tip, record.tip);
}

export function promote() {
  setTip(state.record, state.record.end);
}

/** Say that the stones on these cells are dead after all, or alive. */
export function toggleDead(group) {
  const others = node().dead.filter((cell) => !group.includes(cell));
  node().dead = others.length < node().dead.length ? others : [...others, ...group];
  touch(state.record);
}

/** Start a review of the line on show, go on with one, or stop it. */
export function toggleReview() {
  const { record } = state;
  const moves = movesTo(record, record.end).map((id) => node(id));
  record.review = record.review === null ? record.end : null;
  if (record.review !== null && moves.every(reviewed)) moves.forEach((move) => delete move.verdict);
  live.running = false;
}

export const marked = () => line().filter((id) => node(id).verdict?.grade);

/** After the last comes the first. */
export function nextMistake() {
  goTo(marked().find((id) => id > state.record.at) ?? marked()[0]);
}
