// What each button does, and when it `can`. The keys use the same table, so they can do no more.

import { showGames, showNewGame } from "./dialogs.js";
import { $ } from "./dom.js";
import * as games from "./games.js";
import * as moves from "./moves.js";
import { finished, movesTo } from "./record.js";
import {
  atEnd,
  awaitsRoll,
  changed,
  ended,
  inVariation,
  live,
  mayMove,
  node,
  source,
  state,
  stepped,
  undoPoint,
} from "./state.js";

/** Do something for the person. What they were told about their last action no longer holds. */
export function act(action) {
  if (!state.record) return;
  live.notice = null;
  action();
  changed();
}

export const playMove = (move) => mayMove() && act(() => moves.play(move));

/** A watched game goes on from the position shown, or starts anew after the end. */
function toggleRun() {
  const { record } = state;
  const start = () => (live.running = true);
  if (live.running) live.running = false;
  else if (ended()) games.newGame(record.file ? source().start.setup : record.setup, start);
  else {
    moves.goTo(record.at, record.at);
    start();
  }
}

const always = () => true;
const step = (count) => ({
  can: () => stepped(count) !== state.record.at,
  run: () => moves.goTo(stepped(count)),
});

export const commands = {
  first: step(-Infinity),
  back: step(-1),
  forward: step(1),
  last: step(Infinity),
  hint: { can: () => state.mode === "play" && mayMove(), run: () => (live.hint = true) },
  roll: { can: () => state.mode === "analyse" && awaitsRoll(), run: () => (live.rolling = true) },
  undo: { can: () => undoPoint() !== undefined, run: moves.undo },
  resign: { can: () => state.mode === "play" && atEnd() && !finished(node()), run: moves.resign },
  run: { can: () => state.mode === "watch", run: toggleRun },
  review: {
    can: () => state.record.review !== null || movesTo(state.record, state.record.end).length > 0,
    run: moves.toggleReview,
  },
  mistake: { can: () => moves.marked().length > 0, run: moves.nextMistake },
  trunk: { can: inVariation, run: moves.backToGame },
  promote: { can: inVariation, run: moves.promote },
  previous: { can: () => Boolean(games.previous()), run: () => games.resume(games.previous()) },
  new: { can: always, run: showNewGame },
  games: { can: always, run: showGames },
  open: { can: always, run: () => $("file").click() },
  save: { can: always, run: games.save },
  keys: { can: always, run: () => $("help").showModal() },
};

export function perform(name) {
  if (state.record && commands[name].can()) act(commands[name].run);
}
