// What the state needs from the server. It is worked out anew after each change, so nothing can be forgotten.

import { ask, stream } from "./api.js";
import { takeCollection } from "./collections.js";
import { begin } from "./games.js";
import { need, pause } from "./jobs.js";
import { play } from "./moves.js";
import { isMove, isRoll, movesTo, path, pliesTo, reviewed } from "./record.js";
import {
  awaitsRoll,
  checkpointIndex,
  ended,
  engineToMove,
  live,
  mover,
  node,
  overlay,
  ownSeat,
  position,
  positionKey,
  rollsNow,
  seat,
  source,
  state,
} from "./state.js";
import { effortOf } from "./strengths.js";

// All in milliseconds.
const POLL = 1000;
const PACE = 500; // the least between two moves of a watched game, or from a roll to its move
const GLANCE = 200; // and before a reply to a move that changed several cells, so that it can be seen
const REST = 50; // before an analysis, so that a drag does not start one at every step

const searchSettings = () => ({ search: state.search, lam: state.search === "apv" ? state.lam : null });

/** A request about the position at node `last`. */
function request(last = state.record.at) {
  const nodes = path(state.record, last).map((id) => node(id));
  return {
    ...ownSeat(),
    ...searchSettings(),
    setup: state.record.setup,
    path: nodes.map(({ move, player, edits, turn }) => ({ move, player, edits, turn })),
    next: last === state.record.at ? mover() : null,
    dead: node(last).dead,
  };
}

/** Names the weights and the search that a seat stands for. */
function judgeOf(chosen) {
  const stem = source(chosen.source).checkpoints[checkpointIndex(chosen)];
  return [chosen.source, stem, ...Object.values(searchSettings())].join(" ");
}

/** Give a node an estimate, unless it has a better one. */
function estimate(target, { value, lead, simulations }, judge) {
  const known = target.estimate;
  const better = known?.simulations > simulations && (known.judge === judge || !simulations);
  if (!better && !target.over) target.estimate = { value, lead, simulations, judge };
}

async function* fetchPosition(signal) {
  const answer = await ask("position", { ...request(), rolling: rollsNow() }, signal);
  for (const roll of answer.rolls) play(roll, null);
  const { ending, cells, toPlay } = answer;
  const before = live.drawn?.cells ?? cells;
  answer.stirred = cells.filter((content, cell) => content !== before[cell]).length > 1;
  answer.node = node();
  answer.meanings = new Map(Object.entries(answer.meanings));
  if (ending) {
    // From now on the dead stones are the person's to change, and no other network's.
    const { value, lead, dead } = ending;
    Object.assign(node(), { over: true, dead, estimate: { value, lead } });
  } else if (state.record.setup) live.positions.set(positionKey(toPlay), answer);
  live.positions.set(positionKey(), answer);
}

/** A review's first glance takes a few seconds at most, and no analysis may slow it. */
function glancing() {
  const { record } = state;
  return record.review !== null && movesTo(record, record.review).some((id) => !node(id).verdict);
}

/** The search that the page is waiting for or showing, if any. A `quiet` one is only for the win rate. */
export function wantedSearch() {
  if (!position() || position().ending || awaitsRoll()) return null;
  const { mode, record, strengths } = state;
  const moving = engineToMove();
  if (!moving && glancing()) return null;
  const chosen = mode === "watch" ? seat(position().toPlay) : ownSeat();
  const judge = judgeOf(chosen);
  const quiet = !moving && overlay() === "none" && !state.owners;
  if (quiet && node().estimate?.judge === judge) return null;
  let strength = 0;
  if (moving) strength = strengths[mode];
  else if (overlay() === "search") {
    const most = record.review === null ? Infinity : live.server.reviewSimulations;
    strength = Math.min(most, strengths[mode === "watch" ? mode : "analyse"]);
  }
  const asked = { ...chosen, ...searchSettings(), ...effortOf(strength), moving };
  // A new checkpoint starts an analysis again, but not the search for a move.
  const key = JSON.stringify([live.shown, positionKey(position().toPlay), asked, quiet, moving || judge]);
  return { key, asked, judge, quiet };
}

async function* think({ key, asked, judge, quiet }, signal) {
  const since = performance.now();
  const { toPlay, stirred, meanings } = position();
  const analysis = { key, at: state.record.at, player: toPlay, meanings };
  await pause(asked.moving ? 0 : REST, signal);
  for await (const update of stream("think", { ...request(), ...asked }, signal)) {
    Object.assign(analysis, update);
    live.progress = analysis.progress;
    if (asked.simulations !== 0 && update.priors && overlay() !== "policy") continue; // not searched yet
    live.analysis = analysis;
    if (!quiet) live.tabled = analysis;
    estimate(node(), analysis, judge);
    yield;
  }
  if (!asked.moving) return;
  const least = state.mode === "watch" || isRoll(node()) ? PACE : stirred ? GLANCE : 0;
  await pause(since + least - performance.now(), signal);
  play(analysis.move);
  estimate(node(), analysis, judge);
  yield;
}

async function* review(signal) {
  const { record } = state;
  const plies = pliesTo(record, record.review).map((id) => node(id));
  const judge = judgeOf(ownSeat());
  const done = (test) => {
    const first = plies.findIndex((ply) => isMove(ply) && !test(ply));
    return first < 0 ? plies.length : first;
  };
  const body = { ...request(record.review), glanced: done((move) => move.verdict), reviewed: done(reviewed) };
  for await (const { index, before, after, ...verdict } of stream("review", body, signal)) {
    const move = plies[index];
    if (!move || (verdict.rough && reviewed(move))) continue;
    const simulations = verdict.rough ? 0 : live.server.reviewSimulations;
    move.verdict = verdict;
    estimate(node(move.parent), { ...before, simulations }, judge);
    estimate(move, { ...after, simulations }, judge);
    yield;
  }
  record.review = null;
}

async function* fetchPreview(signal) {
  const { preview } = live;
  preview.position = await ask("preview", { ...request(), line: preview.line }, signal);
}

async function* prepare(signal) {
  await ask("prepare", request(0), signal);
}

async function* fetchCollection() {
  const { upload } = state.record.file;
  const found = await takeCollection(upload);
  if (found && state.record.file?.upload === upload) live.collection = found;
}

export function startWork() {
  const { record } = state;
  live.drawn = position() ?? live.drawn;
  if (ended()) live.running = false;
  const here = `${live.shown} ${positionKey()}`;
  const search = wantedSearch();
  const upload = record.file?.upload;
  need("position", !position() && `${here} ${rollsNow()}`, fetchPosition);
  need("prepare", state.mode !== "analyse" && `${state.source} ${record.game}`, prepare);
  need("think", search?.key, (signal) => think(search, signal));
  need("review", record.review !== null && `${live.shown} ${record.review}`, review);
  need("preview", live.preview && `${here} ${live.preview.line}`, fetchPreview);
  need("collection", live.collection?.id !== upload && upload, fetchCollection);
}

/** Keep up with the server: its checkpoints, its compiling, and whether it is there at all. */
export async function* followServer(signal) {
  const offered = ({ sources }) => JSON.stringify(sources.map(({ name, games }) => [name, games]));
  for (let last = null; ; await pause(POLL, signal)) {
    if (document.hidden && last) continue;
    const server = await ask("sources", null, signal);
    if (live.server && offered(server) !== offered(live.server)) return location.reload(); // another has the port
    if (last === JSON.stringify(server)) continue;
    [last, live.server] = [JSON.stringify(server), server];
    if (!state.record) begin();
    yield;
  }
}
