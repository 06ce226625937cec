// The buttons, switches and menus.

import { commands } from "./commands.js";
import { $, all, enable, options, refill, whole } from "./dom.js";
import { working } from "./jobs.js";
import { movesTo } from "./record.js";
import {
  checkpointIndex,
  live,
  node,
  overlay,
  ownSeat,
  plays,
  seat,
  seatName,
  source,
  state,
} from "./state.js";
import { strengthChoices } from "./strengths.js";

const ONLY_WHEN_USABLE = ["mistake", "trunk", "promote", "previous"];

function setSelect(id, pairs, value) {
  refill($(id), pairs, () => options(pairs));
  if ($(id).value !== String(value)) $(id).value = value;
}

function setRadio(name, value) {
  for (const input of all(`input[name=${name}]`)) input.checked = input.value === String(value);
}

function drawSeats() {
  const seats = live.server.sources
    .filter((each) => plays(each, state.record.game))
    .flatMap(({ name, checkpoints }) =>
      [...checkpoints.slice(0, -1), null].map((checkpoint) => ({ source: name, checkpoint })),
    );
  const pairs = seats.map((each) => [JSON.stringify(each), seatName(each)]);
  for (const player of [0, 1]) {
    const chosen = seat(player);
    const checkpoint = source(chosen.source).checkpoints.slice(0, -1)[checkpointIndex(chosen)] ?? null;
    setSelect(`seat${player}`, pairs, JSON.stringify({ source: chosen.source, checkpoint }));
  }
}

function drawNetwork() {
  const label = ({ name, title, start }) => [name, title === start.game ? title : `${title} · ${start.game}`];
  setSelect("source", live.server.sources.map(label), state.source);
  const { checkpoints } = source();
  const index = checkpointIndex(ownSeat());
  $("checkpoint-field").hidden ||= checkpoints.length < 2;
  Object.assign($("checkpoint"), { max: checkpoints.length - 1, value: index });
  $("checkpoint-count").textContent = `${index + 1} of ${checkpoints.length}`;
  const { minutes, games } = live.progress ?? {};
  $("progress").textContent =
    games == null || minutes == null ? "" : `Trained for ${minutes.toFixed(1)} min, on ${whole(games)} games`;
  setRadio("search", state.search);
  Object.assign($("lam"), { value: state.lam, disabled: state.search !== "apv" });
  $("lam-value").textContent = state.lam.toFixed(2);
}

function drawCollection() {
  const { file } = state.record;
  $("collection").hidden = !file?.upload || file.upload !== live.collection?.id;
  if ($("collection").hidden) return;
  const { id, titles } = live.collection;
  $("collection-label").textContent = `${whole(titles.length)} games in ${file.name}`;
  refill($("number"), id, () => options(titles.map((title, index) => [index + 1, `${index + 1}. ${title}`])));
  if (!working("game") && $("number").value !== String(file.number)) $("number").value = file.number;
}

function reviewLabel() {
  const { record } = state;
  if (record.review !== null) return "Stop the review";
  const judged = movesTo(record, record.end).map((id) => Boolean(node(id).verdict));
  if (!judged.includes(true)) return "Review";
  return judged.includes(false) ? "Review the rest" : "Review again";
}

export function drawControls() {
  const { record, mode } = state;
  for (const element of all("[data-modes]"))
    element.hidden = !element.dataset.modes.split(" ").includes(mode);
  for (const element of all("[data-player]"))
    element.textContent = live.drawn?.board.players[element.dataset.player] ?? "";
  for (const [name, { can }] of Object.entries(commands)) {
    if (ONLY_WHEN_USABLE.includes(name)) $(name).hidden = !can();
    else enable($(name), can());
  }
  setRadio("mode", mode);
  setRadio("human", record.human);
  setRadio("overlay", overlay());
  setSelect("strength", strengthChoices(mode), state.strengths[mode]);
  $("owners").checked = state.owners;
  $("owners-field").hidden = !source().ownership;
  $("run").textContent = live.running ? "Pause" : "Start";
  refill($("review"), reviewLabel(), reviewLabel);
  drawSeats();
  drawNetwork();
  drawCollection();
}
