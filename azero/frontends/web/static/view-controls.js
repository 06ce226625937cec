// The buttons, switches and menus.

import { commands } from "./commands.js";
import { $, all, enable, options, refill, say, whole } from "./dom.js";
import { working } from "./jobs.js";
import { movesTo, reviewed } from "./record.js";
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

const ONLY_WHEN_USABLE = ["roll", "mistake", "trunk", "promote", "previous"];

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
  const moves = movesTo(record, record.end).map((id) => node(id));
  if (!moves.some((move) => move.verdict)) return "Review";
  return moves.every(reviewed) ? "Review again" : "Review the rest";
}

export function drawControls() {
  const { record, mode } = state;
  for (const element of all("[data-modes], [data-rivals]")) {
    const { modes = mode, rivals } = element.dataset;
    element.hidden = !modes.split(" ").includes(mode) || (rivals !== undefined && Boolean(record.puzzle));
  }
  for (const element of all("[data-player]"))
    element.textContent = record.puzzle ? "Solver" : live.drawn?.board.players[element.dataset.player];
  for (const [name, { can }] of Object.entries(commands)) {
    if (ONLY_WHEN_USABLE.includes(name)) $(name).hidden = !can();
    else enable($(name), can());
  }
  setRadio("mode", mode);
  setRadio("human", record.human);
  setRadio("overlay", overlay());
  setSelect("strength", strengthChoices(mode), state.strengths[mode]);
  $("strength-field").hidden = Boolean(record.puzzle) && mode === "play";
  say($("resign"), mode === "play" && (record.puzzle ? "Give up" : "Resign"));
  $("owners").checked = state.owners;
  $("owners-field").hidden = !source().ownership;
  $("run").textContent = live.running ? "Pause" : "Start";
  refill($("review"), reviewLabel(), reviewLabel);
  drawSeats();
  drawNetwork();
  drawCollection();
}
