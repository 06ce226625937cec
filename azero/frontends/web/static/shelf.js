// Keeping games. Every game is in localStorage, which all tabs share; a tab's settings are in sessionStorage.

import { blank, movesTo, newId, title } from "./record.js";
import { live, state } from "./state.js";

const [TAB, GAME, ENTRY] = ["azero.tab", "azero.game.", "azero.entry."];
const LATER = 1000; // milliseconds, for what can be worked out again: the network's opinions, the move on show
const NO_ROOM = "The browser has no room for this game. Save it, or remove others under Games.";

const stamps = new WeakMap(); // each record's stamp when it was last read or written
const unkept = new Map(); // by id, the records that found no room
let timer = null;

const read = (storage, key) => JSON.parse(storage.getItem(key));

function entryOf(record) {
  const { id, stamp, time, game, altered, file } = record;
  const moves = movesTo(record, record.tip).length;
  return {
    id,
    stamp,
    time,
    game,
    moves,
    title: title(record),
    upload: file?.upload,
    spare: file && !altered,
  };
}

/** What is known of a game without reading it. A `spare` one is no more than its file holds. */
export const entry = (id) => (unkept.has(id) ? entryOf(unkept.get(id)) : read(localStorage, ENTRY + id));

/** The latest first. */
export function entries() {
  const stored = Object.keys(localStorage).filter((key) => key.startsWith(ENTRY));
  const ids = new Set([...stored.map((key) => key.slice(ENTRY.length)), ...unkept.keys()]);
  return [...ids].map(entry).sort((one, other) => other.time - one.time);
}

export function take(id) {
  if (unkept.has(id)) return unkept.get(id);
  const record = read(localStorage, GAME + id);
  if (record) stamps.set(record, record.stamp);
  return record;
}

export function remove(id) {
  unkept.delete(id);
  for (const prefix of [ENTRY, GAME]) localStorage.removeItem(prefix + id);
}

/** Returns whether there was room, once any spare games have gone. */
function write(record) {
  try {
    localStorage.setItem(GAME + record.id, JSON.stringify(record));
    localStorage.setItem(ENTRY + record.id, JSON.stringify(entryOf(record)));
    return true;
  } catch {
    const oldest = entries().findLast(({ id, spare }) => spare && id !== record.id && !unkept.has(id));
    if (!oldest) return false;
    remove(oldest.id);
    return write(record);
  }
}

/** If another tab has changed the same game, each keeps its own. */
export function keep(record) {
  if (blank(record)) return;
  const stored = read(localStorage, ENTRY + record.id);
  if (stored && stored.stamp !== stamps.get(record)) {
    if (record.stamp === stamps.get(record)) return;
    record.id = newId();
  }
  if (write(record)) {
    stamps.set(record, record.stamp);
    unkept.delete(record.id);
  } else unkept.set(record.id, record);
}

function keepNow() {
  clearTimeout(timer);
  timer = null;
  if (!state.record) return;
  keep(state.record);
  const record = blank(state.record) ? state.record : state.record.id;
  sessionStorage.setItem(TAB, JSON.stringify({ ...state, record }));
}

let latest = null;

/** What the person did is stored at once. */
export function keepTab() {
  const { record } = state;
  if (latest !== record.stamp) keepNow();
  else if (!unkept.has(record.id)) timer ??= setTimeout(keepNow, LATER);
  latest = record.stamp;
  if (unkept.has(record.id) && record.altered) live.problems.set("shelf", NO_ROOM);
  else live.problems.delete("shelf");
}

/** The state before a reload, if there was one. Its record is null if that has been removed. */
export function keptTab() {
  const tab = read(sessionStorage, TAB);
  return typeof tab?.record === "string" ? { ...tab, record: take(tab.record) } : tab;
}

addEventListener("pagehide", keepNow);
addEventListener("beforeunload", (event) => {
  if ([...unkept.values()].some((record) => record.altered)) event.preventDefault();
});
