// Putting another game on the board: a new one, an earlier one, or one from a file. The one that leaves is kept.

import { ask } from "./api.js";
import { keepCollection } from "./collections.js";
import { attempt, cancel } from "./jobs.js";
import { blank, movesTo, newId, newRecord, title } from "./record.js";
import * as shelf from "./shelf.js";
import { live, ownSeat, plays, source, state } from "./state.js";
import { OLD_KEY, upgraded } from "./upgrade.js";

const RECENT = 50; // games that a tab remembers having shown

/** The network in use if it plays that game, or else another that does. */
export const sourceFor = (game) => [source(), ...live.server.sources].find((each) => plays(each, game));

function useSource(name) {
  if (name !== state.source) Object.assign(state, { source: name, checkpoint: null, seats: [] });
}

function shelve(record) {
  shelf.keep(record);
  if (!blank(record)) state.recent = [...new Set([record.id, ...state.recent])].slice(0, RECENT);
}

function show(record) {
  const left = state.record;
  const leafing =
    left?.file?.upload && left.file.upload === record.file?.upload && shelf.entry(left.id)?.spare;
  if (leafing)
    shelf.remove(left.id); // through a collection, which still has it
  else if (left) shelve(left);
  state.record = record;
  useSource(sourceFor(record.game).name);
  live.positions.clear();
  Object.assign(live, { shown: live.shown + 1, analysis: null, tabled: null, preview: null });
  Object.assign(live, { hint: false, rolling: false, running: false });
}

const anew = (fields) => newRecord({ ...fields, human: fields.puzzle ? 0 : (state.record?.human ?? 0) });

/** The latest of this tab's other games that `wanted` accepts. */
function earlier(wanted) {
  const others = state.recent.filter((id) => id !== state.record?.id);
  return others.find((id) => shelf.entry(id) && wanted(shelf.entry(id).game));
}

export const previous = () => earlier(sourceFor);

export function resume(id) {
  cancel("game");
  const record = id === state.record.id ? null : shelf.take(id);
  if (record) show(record);
}

/** Turn to another network. The game goes on if it plays that too; otherwise its own last game comes back. */
export function choose(name) {
  cancel("game");
  useSource(name);
  const fits = plays(source(), state.record.game);
  if (fits && (!blank(state.record) || state.record.game === source().start.game)) return;
  const id = fits ? null : earlier((game) => plays(source(), game));
  show(id ? shelf.take(id) : anew(source().start));
}

/** `setup` is for Go. `then` runs once the game is on the board. */
export function newGame(setup, then) {
  const request = { source: state.source, setup };
  attempt("game", "New game", async function* (signal) {
    const made = await ask("new", request, signal);
    useSource(made.source);
    show(anew(made.record));
    then();
  });
}

/** Open a file's game `number`, or else its first that opens, and review it. */
function openGame(blob, file) {
  attempt("game", file.number ? `${file.name}, game ${file.number}` : file.name, async function* (signal) {
    const query = { source: state.source, game: state.record.game, ...file };
    const opened = await ask(`open?${new URLSearchParams(query)}`, blob, signal);
    const upload = opened.games ? await collect(blob, opened.games) : file.upload;
    signal.throwIfAborted();
    const record = anew({ ...opened.record, file: { name: file.name, number: opened.number, upload } });
    if (movesTo(record, record.tip).length) record.review = record.tip;
    useSource(opened.source);
    show(record);
    state.mode = "analyse";
    if (opened.skipped?.length)
      live.notice = `${file.name}, ${opened.skipped[0]}. This is game ${opened.number}.`;
  });
}

async function collect(file, titles) {
  live.collection = { id: newId(), blob: new Blob([await file.arrayBuffer()]), titles };
  const wanted = shelf.entries().map(({ upload }) => upload);
  await keepCollection(live.collection, wanted).catch(reportError); // the picker still works until a reload
  return live.collection.id;
}

export const open = (file) => openGame(file, { name: file.name });
export const pickGame = (number) => openGame(live.collection.blob, { ...state.record.file, number });

export function save() {
  const { record } = state;
  const seat = ownSeat();
  attempt("save", "Save", async function* (signal) {
    const { suffix, text } = await ask("save", { ...record, ...seat }, signal);
    const href = URL.createObjectURL(new Blob([text]));
    Object.assign(document.createElement("a"), {
      href,
      download: title(record).slice(0, 120) + suffix,
    }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

/** Once the server has said what it offers: go on from before the reload, as far as that can. */
export function begin() {
  const { sources, strengthsAtStart: strengths, search, lam } = live.server;
  const { record, ...settings } = shelf.keptTab() ?? upgraded(live.server) ?? {};
  Object.assign(state, { strengths, search, lam }, source(settings.source ?? null) && settings);
  state.source ??= sources[0].name;
  if (record) shelve(record);
  sessionStorage.removeItem(OLD_KEY);
  show(record && sourceFor(record.game) ? record : anew(source().start));
}
