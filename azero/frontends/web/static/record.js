// The record of a game: a tree of nodes that only grows. A node is known by its index, and the root is 0.
//
//   record  game, setup, puzzle          what is played
//           players, info                by whom, where and when
//           tip                          the last node of the game itself; every other line is a variation
//           end, at                      the last node of the line on show, and the node on the board
//           human, file, review          the person's side, where it came from, the node a review is heading for
//           id, stamp, time, altered     for the shelf; the stamp changes with everything that the person did
//   node    parent, move, player         a roll is a move with no player; only a file's node may lack a move
//           edits, turn, comment, marks, kept, result    from a file
//           resigned, over, dead         how the game ended there
//           estimate, verdict            what the network thinks of the position, and of the move

export const newId = () => crypto.randomUUID().slice(0, 13);

/** `fields` are as the server gives them. */
export const newRecord = (fields) => ({
  id: newId(),
  stamp: newId(),
  time: Date.now(),
  altered: false,
  human: 0,
  file: null,
  review: null,
  end: fields.tip,
  at: 0,
  ...structuredClone(fields),
});

export function touch(record) {
  Object.assign(record, { stamp: newId(), time: Date.now(), altered: true });
}

export const isMove = (node) => node.player != null;
export const isRoll = (node) => Boolean(node.move) && !isMove(node);

/** Whether nobody has done anything in it yet. Dice may have been rolled. */
export const blank = (record) => !record.file && !record.nodes.some((node) => isMove(node) || finished(node));
export const finished = (node) => Boolean(node.over || node.result) || node.resigned != null;

const indexes = new WeakMap();

export function children(record, id) {
  if (!indexes.has(record)) indexes.set(record, [[]]);
  const index = indexes.get(record);
  while (index.length < record.nodes.length) {
    index[record.nodes[index.length].parent].push(index.length);
    index.push([]);
  }
  return index[id];
}

/** The nodes from the root to `last`. */
export function path(record, last) {
  const ids = [];
  for (let id = last; id != null; id = record.nodes[id].parent) ids.push(id);
  return ids.reverse();
}

/** Those of them that are a player's moves. */
export const movesTo = (record, last) => path(record, last).filter((id) => isMove(record.nodes[id]));

/** Those that are moves or rolls. */
export const pliesTo = (record, last) => path(record, last).filter((id) => record.nodes[id].move);

/** A review first gives each move a rough verdict, which the search's then replaces. */
export const reviewed = (node) => Boolean(node.verdict) && !node.verdict.rough;

/** The child of `parent` with this move, which is added if it is new. */
export function grow(record, parent, fields) {
  const same = (id) => record.nodes[id].move === fields.move && record.nodes[id].player == fields.player;
  const known = children(record, parent).find(same);
  if (known !== undefined) return known;
  touch(record);
  return record.nodes.push({ ...fields, parent }) - 1;
}

/** Where the line through `id` ends: at the game's tip, or else after first children. */
export function follow(record, id) {
  if (path(record, record.tip).includes(id)) return record.tip;
  while (children(record, id).length) id = children(record, id)[0];
  return id;
}

/** The last node that the line to `id` shares with the game. */
export function fork(record, id) {
  const game = new Set(path(record, record.tip));
  return path(record, id).findLast((each) => game.has(each));
}

export function setTip(record, id) {
  if (record.tip !== id) touch(record);
  record.tip = id;
}

/** The file's name, or else the players, the game and the day. */
export function title({ file, players, game, puzzle, info }) {
  if (file) return file.name.replace(/\.\w{2,4}$/, "") + (file.upload ? ` game ${file.number}` : "");
  const names = puzzle ? players[0] : players.map((name) => name || "unknown").join(" vs ");
  return [game, players.some(Boolean) && names, info.DT].filter(Boolean).join(" ");
}
