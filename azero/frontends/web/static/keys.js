// What each key does.

import { act, perform, playMove } from "./commands.js";
import { $ } from "./dom.js";
import { turnTo } from "./moves.js";
import { cursorName, moveCursor, pick, picked, pointer } from "./pointer.js";
import { children } from "./record.js";
import { checkpointIndex, live, node, overlay, ownSeat, source, state } from "./state.js";

const OVERLAYS = ["none", "search", "policy"];

export function setCheckpoint(index) {
  state.checkpoint = source().checkpoints.slice(0, -1)[Math.max(0, index)] ?? null;
}

function nextOverlay() {
  state.overlays[state.mode] = OVERLAYS[(OVERLAYS.indexOf(overlay()) + 1) % OVERLAYS.length];
  live.hint = false;
}

const command = (name) => () => perform(name);
const once = (action) => (event) => event.repeat || action(); // a held key must not play move after move
const stepCheckpoint = (step) => () => act(() => setCheckpoint(checkpointIndex(ownSeat()) + step));
const stepCursor = (down, across) => () => {
  moveCursor(down, across);
  $("spoken").textContent = cursorName();
};

/** Up and down go to the other moves that were tried in place of this one. Without any, they scroll. */
function variationKeys() {
  const siblings = state.record.at ? children(state.record, node().parent) : [];
  const step = (by) => () =>
    act(() => turnTo(siblings.at((siblings.indexOf(state.record.at) + by) % siblings.length)));
  return siblings.length > 1 ? { ArrowUp: step(-1), ArrowDown: step(1) } : {};
}

const boardKeys = {
  ArrowUp: stepCursor(-1, 0),
  ArrowDown: stepCursor(1, 0),
  ArrowLeft: stepCursor(0, -1),
  ArrowRight: stepCursor(0, 1),
  Enter: once(() => pick(pointer.cursor)),
  " ": once(() => pick(pointer.cursor)),
};
const stepKeys = {
  ArrowLeft: command("back"),
  ArrowRight: command("forward"),
  Home: command("first"),
  End: command("last"),
};
const letterKeys = {
  b: () => $("board").focus(),
  m: () => $("move").focus(),
  u: command("undo"),
  h: command("hint"),
  d: once(command("roll")),
  r: once(command("review")),
  w: command("mistake"),
  n: command("new"),
  o: () => source().ownership && act(() => (state.owners = !state.owners)),
  p: once(() => live.drawn.legal.some(({ move }) => move === "pass") && playMove("pass")),
  v: () => act(nextOverlay),
  "[": stepCheckpoint(-1),
  "]": stepCheckpoint(1),
  "?": command("keys"),
};

export function onKey(event) {
  const { key, target } = event;
  const shortcut = event.metaKey || ((event.ctrlKey || event.altKey) && !"[]".includes(key)); // AltGr types brackets
  if (event.repeat && key === "Enter" && target.matches("button:not([data-repeats], [data-repeats] *)"))
    return event.preventDefault();
  if (shortcut || document.querySelector("dialog[open]")) return;
  if (key === "Escape") return picked().length ? pick(null) : target.blur();
  if (target.matches("select, #move")) return;
  const action =
    (target === $("board") && boardKeys[key]) ||
    (!target.matches("[type=radio], [type=range]") && (stepKeys[key] ?? variationKeys()[key])) ||
    letterKeys[key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action(event);
}
