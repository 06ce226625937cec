// One tab's state, and what follows from it. Whoever alters it calls `changed`, which stores it,
// starts the work that it needs, and draws it.

import { children, finished, isRoll, path } from "./record.js";

/** What a reload keeps. A null checkpoint is the newest, whichever that is. */
export const state = {
  source: null,
  checkpoint: null,
  mode: "play",
  seats: [], // in Watch
  strengths: {}, // these two are by mode
  overlays: { play: "none", analyse: "search", watch: "search" },
  owners: false,
  search: "puct",
  lam: 0.5,
  record: null,
  recent: [], // the ids of the games that this tab showed before, the latest first
};

export const live = {
  server: null, // its sources, strengths and rules
  shown: 0, // how many records have been on the board
  positions: new Map(), // of this record, by `positionKey`
  drawn: null, // the last position that was known, which stays on the board until the next one is
  analysis: null,
  tabled: null, // the last one that was for more than the win rate
  progress: null, // of the checkpoint that was last asked
  preview: null, // a line that is pointed at, and then its position
  collection: null, // the file that the record is one game of
  hint: false,
  rolling: false, // the person has asked for a roll, in Analyse
  running: false,
  problems: new Map(), // by job; each goes when its job works
  notice: null, // it goes with the person's next action
};

const listeners = [];
export const subscribe = (...functions) => listeners.push(...functions);
export const changed = () => listeners.forEach((listener) => listener());

// Networks

export const source = (name = state.source) => live.server.sources.find((each) => each.name === name);
export const plays = (network, game) => Boolean(network) && Object.hasOwn(network.games, game);
export const ownSeat = () => ({ source: state.source, checkpoint: state.checkpoint });

/** Who plays that side in Watch. At first it is a run's oldest checkpoint against its newest. */
export function seat(player) {
  const chosen = state.seats[player];
  if (chosen && plays(source(chosen.source), state.record.game)) return chosen;
  const oldest = source().checkpoints.slice(0, -1)[0] ?? null;
  return { source: state.source, checkpoint: player || state.record.puzzle ? null : oldest };
}

/** Where a seat's checkpoint stands in its run. One that has been thinned away gives way to the next. */
export function checkpointIndex({ source: name, checkpoint }) {
  const { checkpoints } = source(name);
  const index = checkpoint === null ? -1 : checkpoints.findIndex((each) => each >= checkpoint);
  return index < 0 ? checkpoints.length - 1 : index;
}

export function seatName({ source: name, checkpoint }) {
  const { title, checkpoints } = source(name);
  return checkpoints.length > 1 ? `${title} ${checkpoint ?? "newest"}` : title;
}

/** Who would make the next moves, in Play or Watch. */
export function seatNames() {
  if (state.record.puzzle) return [state.mode === "play" ? "You" : seatName(seat(0)), ""];
  return [0, 1].map((player) => {
    if (state.mode === "play") return player === state.record.human ? "You" : "azero";
    const [own, other] = [seat(player), seat(1 - player)];
    const oneRun = own.source === other.source && source(own.source).checkpoints.length > 1;
    return oneRun ? (own.checkpoint ?? "newest") : seatName(own);
  });
}

// The game

export const node = (id = state.record.at) => state.record.nodes[id];
export const line = () => path(state.record, state.record.end);
export const atEnd = () => state.record.at === state.record.end;
export const inVariation = () => state.record.end !== state.record.tip;

/** The node `count` steps along the line from the one on the board, or the line's first or last. */
export function stepped(count) {
  const ids = line();
  return ids[Math.max(0, Math.min(ids.length - 1, ids.indexOf(state.record.at) + count))];
}

/** Who moves here, if a later node says. A Go record's moves need not alternate. */
export function mover() {
  const next = atEnd() ? children(state.record, state.record.at)[0] : stepped(1);
  return state.record.setup ? state.record.nodes[next]?.player : undefined;
}

export const positionKey = (next = mover()) => JSON.stringify([state.record.at, next, node().dead]);

/** Whether a roll that is due here should be made now. */
export function rollsNow() {
  if (state.mode === "analyse") return live.rolling;
  return atEnd() && !finished(node()) && (state.mode === "play" || live.running);
}

/** The position at the record's `at`, once the server has given it. Before a roll, its `toPlay` is null. */
export function position() {
  const known = live.positions.get(positionKey());
  return known?.toPlay === null && rollsNow() ? undefined : known;
}

export const awaitsRoll = () => position()?.toPlay === null;

/** The latest node up to the one on the board that is not a roll. */
export const lastMove = () => path(state.record, state.record.at).findLast((id) => !isRoll(node(id)));

export const ended = () => Boolean(position()?.ending) || (atEnd() && node().resigned != null);

/** Whether a move at the game's tip would lengthen the game, and an undo shorten it. */
export function editable() {
  const { file, tip } = state.record;
  return state.mode === "analyse" ? !file && !finished(node(tip)) : !node(tip).result;
}

export function engineToMove() {
  if (!position() || awaitsRoll() || !atEnd() || ended()) return false;
  return state.mode === "play"
    ? position().toPlay !== state.record.human
    : state.mode === "watch" && live.running;
}

export function mayMove() {
  if (!position() || position().ending) return false;
  if (state.mode === "play") return !ended() && position().toPlay === state.record.human;
  return state.mode === "analyse";
}

/** The node that an undo would go to, if there is anything to take back. */
export function undoPoint() {
  const { record, mode } = state;
  if (mode === "watch") return undefined;
  if (mode === "play" && atEnd() && node().resigned != null) return record.at;
  const own = (id) => node(id).move && (mode === "analyse" || node(id).player === record.human);
  return record.nodes[path(record, record.at).findLast(own)]?.parent;
}

export const overlay = () => (live.hint ? "search" : state.overlays[state.mode]);
