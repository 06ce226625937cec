// The page's entry point: what each control does.

import { act, commands, perform } from "./commands.js";
import { $, all } from "./dom.js";
import * as games from "./games.js";
import { stepsAt } from "./graph.js";
import { need } from "./jobs.js";
import { onKey, setCheckpoint } from "./keys.js";
import { goTo } from "./moves.js";
import { pick, pointer, typeMove } from "./pointer.js";
import { keepTab } from "./shelf.js";
import { line, live, state, subscribe } from "./state.js";
import { parseStrength } from "./strengths.js";
import { draw } from "./view.js";
import { followServer, startWork } from "./work.js";

/** Handle an event on the board or its panels, once there is a board. */
function on(element, type, handler) {
  element.addEventListener(type, (event) => live.drawn && handler(event));
}

function setting(element, type, change) {
  element.addEventListener(type, ({ target }) => act(() => change(target.value, target)));
}

// The second click of a double click would play a second move, or land on whatever the first uncovered.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || event.target.closest("[data-repeats], input, label")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

for (const name of Object.keys(commands)) $(name).addEventListener("click", () => perform(name));
$("dismiss").addEventListener("click", () => act(() => {}));

const radios = {
  mode(value) {
    state.mode = value;
    Object.assign(live, { running: false, rolling: false, hint: false });
  },
  human: (value) => (state.record.human = Number(value)),
  search: (value) => (state.search = value),
  overlay(value) {
    state.overlays[state.mode] = value;
    live.hint = false;
  },
};
for (const input of all("input[type=radio]")) setting(input, "change", radios[input.name]);
for (const player of [0, 1])
  setting($(`seat${player}`), "change", (value) => (state.seats[player] = JSON.parse(value)));
setting($("strength"), "change", (value) => (state.strengths[state.mode] = parseStrength(value)));
setting($("owners"), "change", (_, box) => (state.owners = box.checked));
setting($("lam"), "input", (value) => (state.lam = Number(value)));
setting($("checkpoint"), "input", (value) => setCheckpoint(Number(value)));
setting($("source"), "change", games.choose);
setting($("number"), "change", games.pickGame);
setting($("file"), "change", (_, input) => {
  if (input.files[0]) games.open(input.files[0]);
  input.value = "";
});
for (const type of ["dragover", "drop"]) document.addEventListener(type, (event) => event.preventDefault());
on(document, "drop", ({ dataTransfer }) => dataTransfer.files[0] && games.open(dataTransfer.files[0]));

$("typed").addEventListener("submit", (event) => {
  event.preventDefault();
  const typed = $("move").value.trim();
  $("move").value = "";
  if (typed && live.drawn) typeMove(typed);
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
  on(
    $("graph"),
    type,
    (event) => event.buttons && act(() => goTo(line()[stepsAt($("graph"), line().length, event)])),
  );
}

// A control that was clicked lets go of the arrow keys. One that was reached by keyboard keeps them.
document.addEventListener("pointerup", ({ target }) => {
  if (target.closest?.(".switch"))
    setTimeout(() => document.activeElement.type === "radio" && document.activeElement.blur());
});
on(document, "keydown", onKey);

const withGame = (listener) => () => state.record && listener();
subscribe(withGame(keepTab), withGame(startWork), draw);
need("server", true, followServer);
