// Reading what version 0.1 of the page stored: one list of moves, and the `trunk` that it had left for a variation.

import { grow, movesTo, newRecord } from "./record.js";

export const OLD_KEY = "azero";

function addLine(record, { moves, result, resigned }) {
  let id = 0;
  for (const { move, player, edits, comment } of moves)
    id = grow(record, id, { move, player, edits, comment });
  if (result || resigned !== null) Object.assign(record.nodes[id], { result, resigned });
  return id;
}

/** A tab's state as it is kept today, or null if there is no old one. */
export function upgraded(server) {
  const old = JSON.parse(sessionStorage.getItem(OLD_KEY));
  if (!old) return null;
  const { record: shown, trunk, at, game, human, simulations, ...settings } = old;
  const { setup, players, comment } = shown;
  const size = Number(game.match(/^go(\d+)$/)?.[1]);
  const usual = server.sources.find(({ start }) => start.game === game)?.start.setup;
  const komi = setup?.komi ?? usual?.komi ?? 7.5;
  const rules = setup?.rules ?? usual?.rules ?? "chinese";
  const record = newRecord({
    game,
    human,
    players,
    setup: size ? { size, komi, rules, handicap: 0 } : null,
    info: { RU: server.rules[setup?.rules] },
    file: setup && { name: game },
    nodes: [{ edits: setup?.stones, turn: setup?.first || undefined, comment }],
    tip: 0,
  });
  record.tip = addLine(record, trunk?.record ?? shown);
  record.end = addLine(record, shown);
  record.at = movesTo(record, record.end)[at - 1] ?? 0;
  return { ...settings, strengths: simulations, record };
}
