// The New game dialog, and the list of games.

import { $, all, fill, html, options, plural } from "./dom.js";
import { newGame, resume, sourceFor } from "./games.js";
import * as shelf from "./shelf.js";
import { changed, live, source, state } from "./state.js";
import { parseStrength, strengthChoices } from "./strengths.js";

const [HANDICAP_KOMI, EVEN_KOMI] = [0.5, 7.5];

const form = $("new-form");
const field = (name) => form.elements[name];

function offer(name, pairs, value) {
  fill(field(name), options(pairs));
  field(name).value = value;
  if (field(name).selectedIndex < 0) field(name).selectedIndex = 0;
}

/** Offer the handicaps and komis that the chosen board can take. */
function fitToSize(handicap) {
  const size = field("size").value;
  const counts = Array.from({ length: live.server.handicaps[size] - 1 }, (_, index) => index + 2);
  offer("handicap", [[0, "None"], ...counts.map((count) => [count, plural(count, "stone")])], handicap);
  Object.assign(field("komi"), { min: -(size ** 2), max: size ** 2 });
}

function takeSeat() {
  if (state.mode === "analyse") state.mode = "play";
}

/** It starts with the choices of the last game that was played here. */
export function showNewGame() {
  const { record, mode, strengths } = state;
  if (record.puzzle) return newGame(null, takeSeat); // there is nothing to choose
  const setup = record.file ? source().start.setup : record.setup;
  $("go-fields").hidden = $("go-fields").disabled = !setup;
  if (setup) {
    const sizes = Object.values(source().games).sort((one, other) => one - other);
    offer(
      "size",
      sizes.map((size) => [size, `${size} × ${size}`]),
      setup.size,
    );
    offer("rules", Object.entries(live.server.rules), setup.rules);
    fitToSize(setup.handicap);
    field("komi").value = setup.komi;
  }
  offer("side", [...(live.drawn?.board.players ?? ["First", "Second"]).entries()], record.human);
  offer("level", strengthChoices("play"), strengths.play);
  for (const element of all("#new-form .opponent")) element.hidden = mode === "watch";
  $("new-dialog").showModal();
}

function suggestKomi() {
  const { komi, handicap } = source().start.setup;
  const even = handicap ? EVEN_KOMI : komi;
  field("komi").value = Number(field("handicap").value) ? HANDICAP_KOMI : even;
}

field("handicap").addEventListener("change", suggestKomi);
field("size").addEventListener("change", () => {
  const { value } = field("handicap");
  fitToSize(value);
  if (field("handicap").value !== value) suggestKomi();
});
$("new-cancel").addEventListener("click", () => $("new-dialog").close());
form.addEventListener("submit", () => {
  const { size, komi, handicap, rules, side, level } = Object.fromEntries(new FormData(form));
  const setup = size && { size: Number(size), komi: Number(komi), handicap: Number(handicap), rules };
  newGame(setup, () => {
    state.record.human = Number(side);
    state.strengths.play = parseStrength(level);
    takeSeat();
  });
});

const doomed = new Set(); // the games to remove when the list closes
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function gameRow({ id, title, game, moves, time }) {
  const onBoard = id === state.record.id;
  const remark = onBoard
    ? "on the board"
    : sourceFor(game)
      ? moment.format(time)
      : `no network here plays ${game}`;
  const choose = () => {
    doomed.delete(id);
    resume(id);
    $("games-dialog").close();
    changed();
  };
  const toggle = ({ target }) => {
    if (!doomed.delete(id)) doomed.add(id);
    target.textContent = doomed.has(id) ? "Keep" : "Remove";
    target.parentElement.classList.toggle("doomed", doomed.has(id));
  };
  return html(
    "li",
    {},
    html(
      "button",
      { class: "entry", disabled: !sourceFor(game), onclick: choose },
      html("b", {}, title),
      html("small", {}, `${plural(moves, "move")} · ${remark}`),
    ),
    !onBoard && html("button", { class: "quiet", onclick: toggle }, "Remove"),
  );
}

export function showGames() {
  fill($("game-list"), shelf.entries().map(gameRow));
  $("games-dialog").showModal();
}

$("games-dialog").addEventListener("close", () => {
  doomed.forEach(shelf.remove);
  doomed.clear();
  shelf.keep(state.record); // there may be room for it now
  changed();
});
