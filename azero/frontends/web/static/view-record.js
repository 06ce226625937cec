// The list of moves, with its variations, review and comments.

import { act } from "./commands.js";
import { $, html, percent, plural, refill, say } from "./dom.js";
import { goTo, marked, turnTo } from "./moves.js";
import { children, isMove, isRoll, movesTo, path, reviewed } from "./record.js";
import { inVariation, lastMove, line, live, node, state, stepped } from "./state.js";

const GRADES = { blunder: "??", mistake: "?" };
const MOST_BRANCHES = 60; // that get a button; the arrow keys reach any others

const nameOf = ({ move, edits }) => move ?? (edits?.length ? "set-up" : "note");

function moveButton(id, attributes, number) {
  const { player, verdict } = node(id);
  const chip = isRoll(node(id)) ? "die" : isMove(node(id)) && `chip p${player}`;
  return html(
    "button",
    attributes,
    number && html("small", {}, number),
    chip && html("i", { class: chip }),
    nameOf(node(id)) + (GRADES[verdict?.grade] ?? ""),
  );
}

function drawList() {
  const { record } = state;
  const list = $("moves");
  const ids = line().slice(1);
  const forked = (id) => children(record, node(id).parent).length > 1;
  const classes = ids.map((id) => {
    const { grade, rough } = node(id).verdict ?? {};
    return [grade, grade && rough && "rough", forked(id) && "forked"].filter(Boolean).join(" ");
  });
  const rebuilt = refill(list, [live.shown, record.end, classes], () => {
    let number = 0;
    return ids.map((id, index) => {
      const attributes = { class: classes[index], tabindex: -1, onclick: () => act(() => goTo(id)) };
      return moveButton(id, attributes, isMove(node(id)) && ++number);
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
  const judged = moves.filter((id) => reviewed(node(id))).length;
  const glanced = moves.filter((id) => node(id).verdict).length;
  if (record.review !== null) {
    const [stage, count] = glanced < moves.length ? ["glancing at", glanced] : ["reviewing", judged];
    return `${stage} ${count} of ${moves.length}`;
  }
  if (!glanced) return record.file && moves.length ? "not reviewed" : "";
  if (judged < moves.length) return `only ${judged} of ${moves.length} reviewed`;
  return `reviewed: ${marked().length ? plural(marked().length, "mistake") : "no mistakes"}`;
}

/** What a move cost, if anything. */
function remark({ move, verdict }) {
  const { loss, scoreLoss, best, rough } = verdict ?? {};
  const losses = [
    scoreLoss >= 0.05 && `${scoreLoss.toFixed(1)} of score`,
    loss >= 0.005 && `${percent(loss)} of ${state.record.puzzle ? "the chance to solve it" : "win rate"}`,
  ].filter(Boolean);
  if (!losses.length) return "";
  return `${rough ? "At a glance, " : ""}${move} loses ${losses.join(" and ")}. The network prefers ${best}.`;
}

/** For a screen reader. A roll that follows is in the status. */
function announce() {
  const id = lastMove();
  const { move, player } = node(id);
  refill($("announced"), [live.shown, id], () => move && `${live.drawn.board.players[player]} ${move}`);
}

export function drawRecord() {
  const { record } = state;
  const { parent, verdict, comment } = node();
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
  say($("remark"), remark(node()));
  $("remark").className = verdict?.grade ?? "";
  say($("comment"), comment);
  announce();
}
