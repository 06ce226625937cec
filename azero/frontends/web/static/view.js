// Drawing the page from the state. This is the only way to it.

import { $, say, whole } from "./dom.js";
import { busy } from "./jobs.js";
import { live, state } from "./state.js";
import { drawBoard } from "./view-board.js";
import { drawControls } from "./view-controls.js";
import { drawRecord } from "./view-record.js";
import { drawSearch } from "./view-search.js";
import { drawStanding } from "./view-standing.js";

function drawMessages() {
  const retrying = (text) => `${text.replace(/\.$/, "")}${text.endsWith("?") ? "" : "."} Trying again…`;
  const problems = new Set(
    [...live.problems].map(([name, text]) => (name === "shelf" ? text : retrying(text))),
  );
  const text = [live.notice, ...problems].filter(Boolean).join("\n");
  say($("alert"), text);
  $("dismiss").hidden = !live.notice;
  const compiled = live.server?.compiled;
  const compiling = compiled != null && busy() && !live.problems.size;
  say(
    $("compiling"),
    compiling && `Compiling for this machine, once only: ${whole(compiled)} functions so far…`,
  );
}

/** A keyboard's focus stays in the game when its button goes, as a pass does. */
function keepingFocus(drawAll) {
  const focused = document.querySelector("main :focus-visible");
  drawAll();
  if (!focused || focused.checkVisibility()) return;
  const choices = [...$("choices").children];
  const choice = choices.find(({ value }) => value === focused.value) ?? choices[0];
  ($("board").checkVisibility() ? $("board") : (choice ?? $("move"))).focus({ preventScroll: true });
}

let waiting = false;

/** Redraw at the next frame. */
export function draw() {
  document.body.dataset.busy = true;
  if (waiting) return;
  waiting = true;
  requestAnimationFrame(() => {
    waiting = false;
    drawMessages();
    if (!state.record) return;
    keepingFocus(() => {
      drawControls();
      if (live.drawn) for (const part of [drawBoard, drawStanding, drawSearch, drawRecord]) part();
    });
    document.body.dataset.busy = busy();
  });
}
