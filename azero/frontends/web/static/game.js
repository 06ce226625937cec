// One tab's game, and what happens next in it. Every change ends in `advance`.

import { ask, stream } from "./api.js";

const WATCH_PACE = 500; // the fewest milliseconds between two moves of a watched game
const GLANCE = 200; // and before a reply to a move that changed several cells, so that it can be seen
const POLL = 3000; // between looks for new checkpoints

// values[n] is the first player's value after n moves. `setup` is a file's first position, and only the server reads it.
const newRecord = (fields) => ({
  setup: null,
  moves: [],
  values: [],
  players: [],
  comment: "",
  result: "",
  resigned: null,
  ...fields,
});

/** What a reload keeps. A null checkpoint is the newest, whichever that is. */
export const state = {
  source: null,
  checkpoint: null,
  mode: "play",
  human: 0,
  seats: [],
  simulations: {}, // these two are by mode
  overlays: { play: "none", analyse: "search", watch: "search" },
  owners: false,
  search: "puct",
  lam: 0.5,
  record: newRecord(),
  trunk: null, // the game, while a variation is tried
  at: 0, // how many moves are on the board
};

export const live = {
  server: null, // its sources and strengths
  game: null,
  position: null,
  settled: false, // whether `position` is that of `state`
  analysis: null, // the latest search; its `current` says whether it is of this position
  preview: null,
  hint: false,
  running: false,
  reviewed: null, // how many moves, while a review runs
  upload: null,
  changed() {},
  failed() {},
};

const jobs = {};

/** Run `work` in place of the last job called `name`. Errors go to the page. */
async function job(name, work) {
  jobs[name]?.abort();
  const { signal } = (jobs[name] = new AbortController());
  try {
    await work(signal);
  } catch (error) {
    if (!signal.aborted) live.failed(error.message);
  }
}

export const source = (name = state.source) => live.server.sources.find((each) => each.name === name);
export const ended = () => Boolean(live.position.result) || (state.record.resigned !== null && atEnd());
export const atEnd = () => state.at === state.record.moves.length;
export const engineToMove = () =>
  atEnd() &&
  !ended() &&
  (state.mode === "watch" ? live.running : state.mode === "play" && live.position.toPlay !== state.human);
export const mayMove = () =>
  live.settled &&
  (state.mode === "analyse"
    ? !live.position.result
    : state.mode === "play" && !ended() && live.position.toPlay === state.human);
export const overlay = () =>
  live.hint && state.overlays[state.mode] === "none" ? "search" : state.overlays[state.mode];

const ownSeat = () => ({ source: state.source, checkpoint: state.checkpoint });

function request(count = state.at) {
  const { setup, moves } = state.record;
  const played = moves.slice(0, count).map(({ move, player, edits }) => ({ move, player, edits }));
  return {
    ...ownSeat(),
    setup,
    moves: played,
    next: moves[count]?.player,
    search: state.search,
    lam: state.lam,
  };
}

function remember() {
  try {
    sessionStorage.setItem("azero", JSON.stringify({ ...state, game: source().game }));
  } catch {
    sessionStorage.removeItem("azero"); // a record too large to keep is still fine to use
  }
}

/** Show the position, then search it if the engine is to move or its thoughts are wanted. */
export function advance(pause = 0) {
  const since = performance.now();
  live.settled = false;
  if (live.analysis) live.analysis.current = false;
  preview(null);
  return job("position", async (signal) => {
    const before = live.position;
    const position = await ask("position", request(), signal);
    Object.assign(live, { position, settled: true });
    if (position.result) state.record.values[state.at] = position.value;
    if (ended()) live.running = false;
    remember();
    live.changed();
    const moving = engineToMove();
    const wanted = overlay() !== "none" || state.owners;
    if (position.result || !(moving || wanted)) return;
    const seat = state.mode === "watch" ? state.seats[position.toPlay] : ownSeat();
    const searching = moving || (overlay() === "search" && live.reviewed === null);
    const simulations = !searching
      ? 0
      : state.simulations[moving || state.mode === "watch" ? state.mode : "analyse"];
    const at = state.at;
    const analysis = { at, current: true, player: position.toPlay };
    for await (const update of stream("think", { ...request(), ...seat, simulations, moving }, signal)) {
      Object.assign(analysis, update);
      if (simulations && !analysis.simulations && overlay() !== "policy" && !update.move) continue; // not searched yet
      live.analysis = analysis;
      if (analysis.simulations || state.record.values[at] == null) state.record.values[at] = analysis.value;
      live.changed();
    }
    if (!moving) return;
    const stirred =
      before && position.cells.filter((content, cell) => content !== before.cells[cell]).length > 1;
    const wait = since + Math.max(pause, stirred ? GLANCE : 0) - performance.now();
    if (wait > 0) await new Promise((resolve) => setTimeout(resolve, wait));
    signal.throwIfAborted();
    state.record.values[at + 1] = live.analysis.value;
    append(live.analysis.move);
  });
}

function append(move) {
  state.record.moves.push({ move, player: live.position.toPlay });
  state.at += 1;
  live.hint = false;
  advance(state.mode === "watch" ? WATCH_PACE : 0);
}

/** Drop the moves after the first `count`. In analysis, the whole game is kept to come back to. */
function cut(count) {
  const { record } = state;
  stopReview();
  if (state.mode === "analyse" && count < record.moves.length) state.trunk ??= { record, at: count };
  const kept = { moves: record.moves.slice(0, count), values: record.values.slice(0, count + 1) };
  state.record = { ...record, ...kept, resigned: null, result: "" };
  state.at = count;
  if (live.analysis?.at > count) live.analysis = null;
}

export function play(move) {
  if (!mayMove()) return;
  const next = state.record.moves[state.at];
  if (state.mode === "analyse" && next?.move === move && next.player === live.position.toPlay)
    return goTo(state.at + 1);
  cut(state.at);
  append(move);
}

export function goTo(count) {
  const at = Math.max(0, Math.min(count, state.record.moves.length));
  if (at === state.at) return;
  state.at = at;
  live.hint = false;
  advance();
}

/** How many moves an undo would leave, or -1 if there is nothing to take back. */
export function undoPoint() {
  if (state.record.resigned !== null && atEnd()) return state.at;
  return state.record.moves
    .slice(0, state.at)
    .findLastIndex((move) => state.mode !== "play" || move.player === state.human);
}

export function undo() {
  cut(undoPoint());
  Object.assign(live, { hint: false, analysis: null });
  advance();
}

export function resign() {
  Object.assign(state.record, { resigned: state.human, result: "" });
  state.at = state.record.moves.length;
  advance();
}

export function show(record, at, trunk = null) {
  stopReview();
  Object.assign(state, { record, at, trunk });
  Object.assign(live, { hint: false, analysis: null });
  return advance();
}

export function newGame() {
  live.upload = null;
  show(newRecord(), 0);
}

/** Start or pause a watched game. It goes on from the position shown, or starts anew after the end. */
export function toggleRun() {
  live.running = !live.running;
  if (live.running && ended()) return newGame();
  if (live.running) cut(state.at);
  advance();
}

/** Show the board after `line`, or with null as it is. */
export function preview(line) {
  job("preview", async (signal) => {
    if (!line && !live.preview) return;
    live.preview = line && (await ask("position", { ...request(), line }, signal));
    live.changed();
  });
}

function stopReview() {
  jobs.review?.abort();
  live.reviewed = null;
}

export function review() {
  const { moves, values } = state.record;
  Object.assign(live, { reviewed: 0, running: false });
  advance();
  job("review", async (signal) => {
    try {
      for await (const { index, before, after, ...verdict } of stream(
        "review",
        request(moves.length),
        signal,
      )) {
        Object.assign(moves[index], verdict);
        [values[index], values[index + 1]] = [before, after];
        live.reviewed = index + 1;
        live.changed();
      }
    } finally {
      if (!signal.aborted) {
        live.reviewed = null;
        advance();
      }
    }
  });
}

/** Turn to another network. The game goes on if the new one plays it too, unless `record` replaces it. */
export function choose(name, record) {
  jobs.position?.abort();
  live.settled = false;
  return job("source", async (signal) => {
    const game = await ask("game", { source: name }, signal).catch((error) => {
      if (!signal.aborted && live.position) advance(); // go on with the network in use
      throw error;
    });
    if (name !== state.source) {
      if (source()?.game !== source(name).game) record ??= newRecord();
      const first = source(name).checkpoints[0];
      Object.assign(state, {
        source: name,
        checkpoint: null,
        seats: [first, null].map((checkpoint) => ({ source: name, checkpoint })),
      });
    }
    Object.assign(live, { game, position: null, analysis: null, preview: null, running: false });
    record ? show(record, 0) : show(state.record, state.at, state.trunk);
  });
}

/** Open game `number` of a file, with a network that plays it, and review it. */
export function open(file, number = 1) {
  job("open", async (signal) => {
    const query = new URLSearchParams({ source: state.source, number });
    const { source: name, games, ...fields } = await ask(`open?${query}`, file, signal);
    const record = newRecord(fields);
    state.mode = "analyse";
    await choose(name, record);
    live.upload = { file, number, games };
    if (state.record === record && record.moves.length) review();
  });
}

export function save() {
  job("save", async (signal) => {
    const { moves, resigned, result, comment } = state.record;
    const body = {
      ...request(moves.length),
      resigned,
      result,
      players: playerNames(),
      comments: [comment, ...moves.map((move) => move.comment ?? "")],
    };
    const { name, text } = await ask("save", body, signal);
    const href = URL.createObjectURL(new Blob([text]));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

export function seatName({ source: name, checkpoint }) {
  const { title, checkpoints } = source(name);
  return checkpoints.length > 1 ? `${title} ${checkpoint ?? "newest"}` : title;
}

export function playerNames() {
  return [0, 1].map((player) => {
    if (state.mode === "play") return player === state.human ? "You" : "azero";
    if (state.mode === "analyse") return state.record.players[player] ?? "";
    const [seat, other] = [state.seats[player], state.seats[1 - player]];
    const oneRun = seat.source === other.source && source(seat.source).checkpoints.length > 1;
    return oneRun ? (seat.checkpoint ?? "newest") : seatName(seat);
  });
}

async function poll() {
  const server = document.hidden ? null : await ask("sources").catch(() => null);
  const names = ({ sources }) => sources.map((each) => each.name).join("\n");
  if (server && names(server) !== names(live.server)) return location.reload(); // another server has the port
  if (server) {
    const grew =
      server.sources.find((each) => each.name === state.source)?.checkpoints.at(-1) !==
      source()?.checkpoints.at(-1);
    live.server = server;
    if (grew && live.settled && state.checkpoint === null && !engineToMove()) advance();
    else live.changed();
  }
  setTimeout(poll, POLL);
}

export function start() {
  job("start", async () => {
    const { sources, simulations, search, lam } = (live.server = await ask("sources"));
    const kept = JSON.parse(sessionStorage.getItem("azero"));
    const fits =
      kept && source(kept.source)?.game === kept.game && kept.seats.every((seat) => source(seat.source));
    Object.assign(state, fits ? kept : { simulations, search, lam });
    setTimeout(poll, POLL);
    sessionStorage.removeItem("azero"); // until its position has been shown, in case the server refuses it
    await choose(state.source ?? sources[0].name);
  });
}
