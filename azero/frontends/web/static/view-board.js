// The board, and the buttons for moves that are on no cell.

import { Board } from "./board.js";
import { playMove } from "./commands.js";
import { $, enable, html, refill, say } from "./dom.js";
import { complete, groupAt, meant, picked, pointer, targets, turned } from "./pointer.js";
import { children, isRoll } from "./record.js";
import { ended, live, mayMove, node, position, state } from "./state.js";
import { candidateMarks, current } from "./view-search.js";

const [LETTER_WIDTH, LINE_HEIGHT, DIAGRAM_MARGINS] = [0.61, 1.25, 2.2]; // in ems

const board = new Board($("board"));
let laid = null;

function lay(game) {
  const wanted = JSON.stringify([game, turned()]);
  if (laid === wanted) return;
  laid = wanted;
  board.lay(game, turned());
  const cursor = Math.floor(game.rows / 2) * game.cols + Math.floor(game.cols / 2);
  Object.assign(pointer, { hover: null, cursor });
}

/** A file's marks, and in Analyse a ring on each move that the record has from here, if it has several. */
function notes() {
  if (!position()) return [];
  const cellOf = (name) =>
    position()
      .legal.find(({ move }) => move === name)
      ?.clicks.at(-1);
  const next = state.mode === "analyse" ? children(state.record, state.record.at) : [];
  return [
    ...(node().marks ?? []).map(({ point, mark }) => ({ cell: board.cellNamed(point), mark })),
    ...(next.length > 1 ? next : []).map((id) => ({ cell: cellOf(node(id).move), branch: true })),
  ].filter(({ cell }) => cell !== undefined);
}

function drawChoices(marks) {
  const { meanings } = live.drawn;
  const choices = ended() && !mayMove() ? [] : complete(picked()).map(({ move }) => move);
  const buttonOf = (move) =>
    html(
      "button",
      { value: move, onclick: () => playMove(move) },
      meanings.has(move) ? [html("i", {}, move), meanings.get(move)] : move,
      html("small", { hidden: "" }),
    );
  refill($("choices"), [choices, [...meanings]], () => choices.map(buttonOf));
  for (const button of $("choices").children) {
    const mark = marks.find(({ move }) => move === button.value);
    enable(button, mayMove());
    button.classList.toggle("best", Boolean(mark?.best));
    button.classList.toggle("primary", mayMove() && live.drawn.mustPass);
    say(button.lastChild, mark?.text);
  }
}

/** A game's own text stands in place of the board, in letters that fit, or else under it. */
function drawDiagram(text) {
  const alone = live.drawn.board.look === "text";
  $("board").toggleAttribute("hidden", alone);
  say($("diagram"), alone && text);
  say($("caption"), !alone && text);
  if (!alone) return;
  const rows = live.drawn.diagram.split("\n");
  const width = LETTER_WIDTH * Math.max(...rows.map((row) => row.length)) + DIAGRAM_MARGINS;
  const height = LINE_HEIGHT * rows.length + DIAGRAM_MARGINS;
  const sizes = { "--text-width": width, "--text-height": height, "--aspect": width / height };
  for (const [name, size] of Object.entries(sizes)) document.documentElement.style.setProperty(name, size);
}

export function drawBoard() {
  const { board: game, cells, toPlay, ending } = live.drawn;
  const previewed = live.preview?.position;
  lay(game);
  const picks = picked();
  const marks = previewed ? [] : candidateMarks();
  const next = previewed ? [] : targets(picks);
  const hover = meant(pointer.hover);
  const empty = cells.filter((content) => !content).length;
  const restricted = isRoll(node()) || (game.look === "felt" && next.length < empty);
  const hinted = picks.length || (restricted && !marks.length);
  const bare = !cells[hover] && !marks.some(({ clicks }) => clicks?.at(-1) === hover);
  board.showPosition(
    previewed ?? live.drawn,
    previewed?.ahead ?? 0,
    !previewed && live.drawn.node.verdict?.grade,
  );
  board.showOwners(
    previewed ? null : (ending?.ownership ?? (state.owners ? current()?.ownership : null)),
    cells,
  );
  board.showNotes(previewed ? [] : notes(), cells, ending?.line ?? []);
  board.showMarks(marks.filter(({ clicks }) => clicks?.length && (!picks.length || clicks[0] === picks[0])));
  board.showPointer({
    cells,
    picked: picks,
    cursor: pointer.cursor,
    targets: hinted ? next : [],
    ghost: next.includes(hover) && bare ? hover : null,
    player: toPlay,
    pointing: next.includes(hover) || Boolean(groupAt(hover)),
  });
  $("table").classList.toggle("stale", !position());
  drawDiagram((previewed ?? live.drawn).diagram);
  drawChoices(marks);
}
