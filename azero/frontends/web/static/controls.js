// The page's entry point: what each control and key does.

import { $, all, say } from "./dom.js";
import * as game from "./game.js";
import { movesAt } from "./graph.js";
import { cursorName, moveCursor, pick, pointer } from "./pointer.js";
import { checkpointIndex, draw } from "./view.js";

const { state, live } = game;
const OVERLAYS = ["none", "search", "policy"];
const SLIDER_REST = 60; // milliseconds, so that a drag does not load every checkpoint on its way
let alertTimer, sliderTimer;

live.changed = draw;
live.failed = (message) => {
  say($("alert"), message);
  clearTimeout(alertTimer);
  alertTimer = setTimeout(() => say($("alert"), ""), 8000);
  draw();
};

/** Handle an event, once there is a game to act on. */
function on(element, type, handler) {
  element.addEventListener(type, (event) => live.position && handler(event));
}

/** Handle an event that changes a setting, after which the position is searched anew. */
function setting(element, type, change) {
  on(element, type, ({ target }) => {
    change(target.value, target);
    draw();
    clearTimeout(sliderTimer);
    if (type === "input") sliderTimer = setTimeout(game.advance, SLIDER_REST);
    else game.advance();
  });
}

function setCheckpoint(index) {
  const { checkpoints } = game.source();
  state.checkpoint = checkpoints.slice(0, -1)[Math.max(0, index)] ?? null;
}

function nextMarked() {
  const marked = state.record.moves.flatMap((move, index) => (move.grade ? [index + 1] : []));
  game.goTo(marked.find((count) => count > state.at) ?? marked[0] ?? state.at);
}

const buttons = {
  first: () => game.goTo(0),
  back: () => game.goTo(state.at - 1),
  forward: () => game.goTo(state.at + 1),
  last: () => game.goTo(Infinity),
  undo: game.undo,
  resign: game.resign,
  run: game.toggleRun,
  review: game.review,
  new: game.newGame,
  save: game.save,
  trunk: () => game.show(state.trunk.record, state.trunk.at),
  open: () => $("file").click(),
  keys: () => $("help").showModal(),
};
for (const [id, action] of Object.entries(buttons)) on($(id), "click", () => action());

const radios = {
  mode(value) {
    state.mode = value;
    Object.assign(live, { running: false, hint: false });
  },
  human: (value) => (state.human = Number(value)),
  search: (value) => (state.search = value),
  overlay(value) {
    state.overlays[state.mode] = value;
    live.hint = false;
  },
};
for (const input of all("input[type=radio]")) setting(input, "change", radios[input.name]);
for (const player of [0, 1])
  setting($(`seat${player}`), "change", (value) => (state.seats[player] = JSON.parse(value)));
setting($("hint"), "click", () => (live.hint = true));
setting($("strength"), "change", (value) => (state.simulations[state.mode] = Number(value)));
setting($("owners"), "change", (_, box) => (state.owners = box.checked));
setting($("lam"), "input", (value) => (state.lam = Number(value)));
setting($("checkpoint"), "input", (value) => setCheckpoint(Number(value)));

$("source").addEventListener("change", ({ target }) => {
  say($("status"), "Loading… A game is compiled on its first use.");
  live.upload = null;
  game.choose(target.value);
});
on($("file"), "change", ({ target }) => {
  if (target.files[0]) game.open(target.files[0]);
  target.value = "";
});
on($("number"), "change", ({ target }) => game.open(live.upload.file, target.value));
for (const type of ["dragover", "drop"]) document.addEventListener(type, (event) => event.preventDefault());
on(document, "drop", ({ dataTransfer }) => dataTransfer.files[0] && game.open(dataTransfer.files[0]));

$("typed").addEventListener("submit", (event) => event.preventDefault());
on($("typed"), "submit", () => {
  const plain = (name) => name.toLowerCase().replace(/[\s-]/g, "");
  const typed = $("move").value.trim();
  const { legal } = live.position;
  const found =
    legal.find(({ move }) => move === typed) ?? legal.find(({ move }) => plain(move) === plain(typed));
  if (!game.mayMove()) return live.failed("It is not your move.");
  if (!found) return live.failed(`“${typed}” is not a legal move here. One is ${legal[0].move}.`);
  $("move").value = "";
  say($("alert"), "");
  game.play(found.move);
});

const cellOf = ({ target }) => (target.dataset?.cell === undefined ? null : Number(target.dataset.cell));
on($("board"), "mousedown", (event) => {
  event.preventDefault(); // the mouse gives the board no focus, so the arrows still step through the game
  document.activeElement.blur();
});
on($("board"), "click", (event) => pick(cellOf(event)));
for (const type of ["pointerover", "pointerleave"]) {
  on($("board"), type, (event) => {
    pointer.hover = event.pointerType === "touch" ? null : cellOf(event);
    draw();
  });
}
for (const type of ["pointerdown", "pointermove"]) {
  on($("graph"), type, (event) => event.buttons && game.goTo(movesAt($("graph"), state.record, event)));
}

const press = (element) => () => element.checkVisibility() && element.click();
const stepCheckpoint = (step) => () => {
  setCheckpoint(checkpointIndex(state) + step);
  game.advance();
};
const stepCursor = (down, across) => () => {
  moveCursor(down, across);
  $("spoken").textContent = cursorName();
};
const boardKeys = {
  ArrowUp: stepCursor(-1, 0),
  ArrowDown: stepCursor(1, 0),
  ArrowLeft: stepCursor(0, -1),
  ArrowRight: stepCursor(0, 1),
  Enter: () => pick(pointer.cursor),
  " ": () => pick(pointer.cursor),
};
const stepKeys = {
  ArrowLeft: buttons.back,
  ArrowRight: buttons.forward,
  Home: buttons.first,
  End: buttons.last,
};
const letterKeys = {
  b: () => $("board").focus(),
  m: () => $("move").focus(),
  u: press($("undo")),
  h: press($("hint")),
  r: press($("review")),
  o: press($("owners")),
  p: () => live.position.legal.some(({ move }) => move === "pass") && game.play("pass"),
  v: () => all("input[name=overlay]")[(OVERLAYS.indexOf(game.overlay()) + 1) % OVERLAYS.length].click(),
  w: nextMarked,
  "[": stepCheckpoint(-1),
  "]": stepCheckpoint(1),
  "?": buttons.keys,
};

// A control that was clicked lets go of the arrow keys. One that was reached by keyboard keeps them.
document.addEventListener("pointerup", ({ target }) => {
  if (target.closest?.(".switch"))
    setTimeout(() => document.activeElement.type === "radio" && document.activeElement.blur());
});

on(document, "keydown", (event) => {
  const { key, target } = event;
  const shortcut = event.metaKey || ((event.ctrlKey || event.altKey) && !"[]".includes(key)); // AltGr types brackets
  if (shortcut || $("help").open) return;
  if (key === "Escape") return pointer.picked.length ? pick(null) : target.blur();
  if (target.matches("select, #move, #number")) return;
  const action =
    (target === $("board") && boardKeys[key]) ||
    (!target.matches("[type=radio], [type=range]") && stepKeys[key]) ||
    letterKeys[key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action();
});

game.start();
