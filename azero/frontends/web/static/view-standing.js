// Whose turn it is, who leads, and how the game came out.

import { $, html, percent, plural, points, refill, say, winRate } from "./dom.js";
import { drawGraph } from "./graph.js";
import { finished, isRoll } from "./record.js";
import {
  atEnd,
  awaitsRoll,
  ended,
  engineToMove,
  inVariation,
  lastMove,
  line,
  live,
  mayMove,
  node,
  position,
  seatNames,
  state,
} from "./state.js";
import { current } from "./view-search.js";

const players = () => live.drawn.board.players;
const resigned = () => (atEnd() ? node().resigned : null);

/** Those at the board while a game goes on, and otherwise the record's. */
function names() {
  const { record, mode } = state;
  const seated = mode !== "analyse" && !finished(node(record.end)) && (!record.file || inVariation());
  if (seated) return seatNames();
  const ranks = [record.info.BR, record.info.WR];
  return ranks.map((rank, player) => [record.players[player], rank].filter(Boolean).join(" "));
}

function outcome() {
  if (resigned() != null)
    return state.record.puzzle ? "Given up" : `${players()[1 - resigned()]} wins by resignation`;
  const recorded = node().result && `Recorded: ${node().result.slice(0, 40)}`;
  return [position().ending?.text, recorded].filter(Boolean).join(" · ");
}

/** A move that left no trace on the board is put in words. */
function moveInWords() {
  const { move, player } = node(lastMove());
  const { trail, hadToPass, lastMeaning } = position();
  if (!move || trail.at(-1)?.length) return "";
  if (hadToPass) return `${players()[player]} had no move, and passed. `;
  if (move === "pass") return `${players()[player]} passed. `;
  return `${state.record.puzzle ? "Last move" : players()[player]}: ${lastMeaning ?? move}. `;
}

function rollInWords() {
  const { move } = node();
  if (!isRoll(node())) return "";
  return /^\d+$/.test(move) ? `Rolled ${move}. ` : `Chance: ${move}. `;
}

function turn() {
  const { toPlay, mustPass } = position();
  if (awaitsRoll()) return state.mode === "play" ? "A roll came next: step forward" : "A roll is due";
  if (state.record.puzzle) return engineToMove() ? "Thinking…" : mayMove() ? "Your move" : "Paused";
  const name = players()[toPlay];
  const yours = state.mode === "play" && mayMove();
  if (engineToMove()) return `${name} is thinking…`;
  if (mustPass) return yours ? "You have no move, and must pass" : `${name} has no move, and must pass`;
  if (yours) return "Your move";
  return state.mode === "play" ? `${name} moved next: step forward` : `${name} to play`;
}

function drawStatus() {
  if (!position()) return live.problems.has("position") && say($("status"), "Waiting for this position…");
  say($("status"), outcome() || moveInWords() + rollInWords() + turn());
  $("status").classList.toggle("verdict", Boolean(outcome()));
}

/** The win rate and the lead, which come from one search, and what that was. */
function standing() {
  if (resigned() != null) return { value: 2 * resigned() - 1, basis: "the result" };
  if (position()?.ending) return { ...node().estimate, basis: "the result" };
  const own = current() ?? node().estimate;
  const earlier = state.record.nodes[node(lastMove()).parent]?.estimate;
  const known = own ?? earlier;
  if (!known) return {};
  const effort = known.simulations ? plural(known.simulations, "visit") : "the network alone";
  return { ...known, basis: own ? effort : "before this move" };
}

/** In a close game, the likelier winner may trail by a fraction of a point on average. */
function leadInWords(lead, value) {
  if (state.record.puzzle) return `${ended() ? "Score" : "Expected score"} ${points(lead)}`;
  const even = Math.abs(lead) < (lead * value < 0 ? 1 : 0.05);
  return even ? "About even" : `${players()[lead < 0 ? 1 : 0]} by ${Math.abs(lead).toFixed(1)}`;
}

function drawRates() {
  const { value, lead, basis } = standing();
  const first = Math.round(100 * winRate(value));
  const sides = state.record.puzzle ? ["Chance to solve"] : players();
  sides.forEach((side, player) => {
    const name = names()[player];
    const [, label, figure] = $(`player${player}`).children;
    label.textContent = label.title = name ? `${side} · ${name}` : side;
    figure.textContent = value == null ? "–" : `${player ? 100 - first : first}%`;
    $(`player${player}`).classList.toggle("turn", player === live.drawn.toPlay && !ended());
  });
  $("balance").style.width = percent(winRate(value ?? 0), 1);
  $("lead").textContent = lead == null ? "" : leadInWords(lead, value);
  $("basis").textContent = basis ?? "";
}

function drawTerms() {
  const { setup, info, file } = state.record;
  const terms = setup && [
    `${setup.size}×${setup.size}`,
    `komi ${setup.komi}`,
    setup.handicap > 1 && `handicap ${setup.handicap}`,
    `${live.server.rules[setup.rules]} rules`,
  ];
  const occasion = file && [info.EV ?? info.GN, info.DT];
  say($("terms"), [terms, occasion].flat().filter(Boolean).join(" · "));
}

function drawCount() {
  const { sums = [], groups = [] } = live.drawn.ending ?? {};
  const row = (name, figures) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, name),
      figures.map((each) => html("td", {}, String(each))),
    );
  const totals = [0, 1].map((player) => sums.reduce((total, term) => total + term.points[player], 0));
  $("count").hidden = !sums.length;
  $("correcting").hidden = !groups.length;
  refill($("sums"), [sums, players()], () => [
    html(
      "thead",
      {},
      html(
        "tr",
        {},
        html("td"),
        players().map((name) => html("th", { scope: "col" }, name)),
      ),
    ),
    html(
      "tbody",
      {},
      sums.map((term) => row(term.name, term.points)),
    ),
    sums.length > 1 && html("tfoot", {}, row("Total", totals)),
  ]);
}

/** A puzzle's graph is of its score, from the worst to the best, if the network predicts one. */
function curve(nodes) {
  const { puzzle } = state.record;
  const scores = nodes.map(({ estimate }) => estimate?.lead);
  const known = scores.filter((score) => score != null);
  if (!puzzle || !known.length) {
    const heights = nodes.map(({ estimate }) => estimate && winRate(estimate.value));
    return { heights, base: 0.5, ends: puzzle ? ["Solved", "Not solved"] : players() };
  }
  const top = Math.ceil(Math.max(...known));
  const bottom = Math.min(top - 1, Math.floor(Math.min(...known)));
  const heights = scores.map((score) => (score == null ? null : (score - bottom) / (top - bottom)));
  return { heights, base: 0, ends: [top, bottom].map((score) => `Score ${score}`) };
}

export function drawStanding() {
  const ids = line();
  const nodes = ids.map((id) => node(id));
  const grades = nodes.map(({ verdict }) => verdict?.grade);
  drawStatus();
  drawRates();
  drawTerms();
  drawCount();
  drawGraph($("graph"), { ...curve(nodes), grades, at: ids.indexOf(state.record.at) });
}
