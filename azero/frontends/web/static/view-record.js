// The list of moves, with its variations, review and comments.

import { act } from "./commands.js";
import { $, html, percent, plural, refill, say } from "./dom.js";
import { goTo, marked, turnTo } from "./moves.js";
import { children, movesTo, path } from "./record.js";
import { inVariation, line, live, node, state, stepped } from "./state.js";

const GRADES = { blunder: "??", mistake: "?" };
const MOST_BRANCHES = 60; // that get a button; the arrow keys reach any others

const nameOf = ({ move, edits }) => move ?? (edits?.length ? "set-up" : "note");

function moveButton(id, attributes, number) {
  const { player, verdict } = node(id);
  return html(
    "button",
    attributes,
    number && html("small", {}, number),
    player != null && html("i", { class: `chip p${player}` }),
    nameOf(node(id)) + (GRADES[verdict?.grade] ?? ""),
  );
}

function drawList() {
  const { record } = state;
  const list = $("moves");
  const ids = line().slice(1);
  const forked = (id) => children(record, node(id).parent).length > 1;
  const classes = ids.map((id) => `${node(id).verdict?.grade ?? ""} ${forked(id) ? "forked" : ""}`);
  const rebuilt = refill(list, [live.shown, record.end, classes], () => {
    let number = 0;
    return ids.map((id, index) => {
      const attributes = { class: classes[index], tabindex: -1, onclick: () => act(() => goTo(id)) };
      return moveButton(id, attributes, node(id).move && ++number);
    });
  });
  const longest = Math.max(4, ...ids.map((id) => nameOf(node(id)).length));
  list.style.setProperty("--move-width", `${42 + 7.5 * longest}px`);
  const [was, now] = [list.querySelector("[aria-current]"), list.children[ids.indexOf(record.at)]];
  if (was === now || (!was && !now && !rebuilt)) return;
  was?.removeAttribute("aria-current");
  now?.setAttribute("aria-current", "true");
  list.scrollTop = now ? now.offsetTop - list.clientHeight / 2 + now.offsetHeight / 2 : 0;
}

/** Buttons for the moves that the record has beside the line on show. */
function drawBranches(id, label, others) {
  const game = new Set(others.length ? path(state.record, state.record.tip) : []);
  const button = (other) =>
    moveButton(other, { class: game.has(other) && "best", onclick: () => act(() => turnTo(other)) });
  $(id).hidden = !others.length;
  refill($(id), [live.shown, label, others, state.record.tip], () => [
    html("span", {}, label),
    others.slice(0, MOST_BRANCHES).map(button),
  ]);
}

/** A review that has not reached the end must not pass for a game without mistakes. */
function reviewNote() {
  const { record } = state;
  const moves = movesTo(record, record.review ?? record.end);
  const judged = moves.filter((id) => node(id).verdict).length;
  if (record.review !== null) return `reviewing ${judged} of ${moves.length}`;
  if (!judged) return record.file && moves.length ? "not reviewed" : "";
  if (judged < moves.length) return `only ${judged} of ${moves.length} reviewed`;
  return `reviewed: ${marked().length ? plural(marked().length, "mistake") : "no mistakes"}`;
}

export function drawRecord() {
  const { record } = state;
  const { move, player, parent, verdict, comment } = node();
  drawList();
  const siblings = record.at ? children(record, parent) : [];
  drawBranches(
    "instead",
    "Instead",
    siblings.filter((id) => id !== record.at),
  );
  drawBranches(
    "onward",
    "Next",
    children(record, record.at).filter((id) => id !== stepped(1)),
  );
  $("record-title").textContent = inVariation() ? "Variation" : "Moves";
  $("record-note").textContent = reviewNote();
  const costly = verdict?.loss >= 0.005 && verdict.best !== move;
  say(
    $("remark"),
    costly && `${move} loses ${percent(verdict.loss)} of win rate. The network prefers ${verdict.best}.`,
  );
  $("remark").className = verdict?.grade ?? "";
  say($("comment"), comment);
  refill(
    $("announced"),
    [live.shown, record.at],
    () => move && `${live.drawn.board.players[player]} ${move}`,
  );
}
