// The search: its table of candidates, and their labels for the board.

import { playMove } from "./commands.js";
import { $, brief, enable, html, percent, points, say, whole, winRate } from "./dom.js";
import { movesTo } from "./record.js";
import { changed, lastMove, live, mayMove, node, overlay, position, state } from "./state.js";
import { wantedSearch } from "./work.js";

const ROWS = 6; // of the table
const MARKS = 12; // on the board
const PREVIEWED = 12; // moves of a line

/** The search of this position, with the settings as they now are. */
export const current = () =>
  live.analysis && live.analysis.key === wantedSearch()?.key ? live.analysis : null;

/** That, or the search behind the last move. */
const tabled = () =>
  [state.record.at, node(lastMove()).parent].includes(live.tabled?.at ?? -1) ? live.tabled : null;

/** In a puzzle, candidates are told apart by their score, if the network predicts one. */
const byScore = (candidate) => Boolean(state.record.puzzle) && candidate?.score != null;
const worth = (candidate, digits) =>
  byScore(candidate) ? points(candidate.score) : percent(winRate(candidate.value), digits);

/** The moves that the overlay shows, best first, each with its share of the visits or of the policy. */
function ranked(analysis, byPolicy) {
  const searched = new Map(analysis.candidates.map((each) => [each.move, each]));
  if (!byPolicy && searched.size) {
    const most = Math.max(1, ...analysis.candidates.map((each) => each.visits));
    return analysis.candidates.map((each) => ({
      ...each,
      prior: analysis.priors.find(([move]) => move === each.move)?.[1] ?? 0,
      share: each.visits / most,
    }));
  }
  return analysis.priors.map(([move, prior]) => ({
    ...searched.get(move),
    move,
    prior,
    share: prior / analysis.priors[0][1],
  }));
}

function policyLook({ prior, share }) {
  if (prior < 0.002) return null;
  return {
    colour: `hsl(${265 - 15 * share} 95% ${84 - 8 * share}%)`,
    opacity: 0.7 + 0.3 * share,
    size: prior < 0.02 ? 0.1 + 2.5 * Math.sqrt(prior) : 0.62 + 0.38 * Math.sqrt(prior),
    text: prior >= 0.02 && percent(prior),
  };
}

function searchLook(candidate, rank, [best]) {
  const { value, score, visits, share } = candidate;
  if (rank && share < 0.004) return null;
  const behind = byScore(candidate)
    ? (best.score - score) / live.drawn.board.scoreUnit
    : winRate(best.value) - winRate(value);
  const hue = 160 - 150 * Math.min(1, Math.max(0, behind) / 0.2);
  return {
    colour: rank ? `hsl(${hue} 62% 66%)` : "#4cc9f5",
    opacity: rank ? 0.85 + 0.15 * Math.sqrt(share) : 1,
    size: 1,
    text: worth(candidate, 0),
    small: brief(visits),
  };
}

/** As `Board.showMarks` takes them, each with its `move`. */
export function candidateMarks() {
  const analysis = current();
  if (!analysis || overlay() === "none") return [];
  const byPolicy = overlay() === "policy" || !analysis.candidates.length;
  const { legal } = position();
  const clicksOf = new Map(legal.map(({ move, clicks }) => [move, clicks]));
  const arrows = legal.some(({ clicks }) => clicks.length > 1);
  return ranked(analysis, byPolicy)
    .slice(0, arrows ? ROWS : byPolicy ? Infinity : MARKS)
    .flatMap((each, rank, moves) => {
      const look = (byPolicy ? policyLook : searchLook)(each, rank, moves);
      return look ? { ...look, move: each.move, best: rank === 0, clicks: clicksOf.get(each.move) } : [];
    });
}

function preview(line) {
  if (String(line) === String(live.preview?.line ?? null)) return;
  live.preview = line && { line };
  changed();
}

// The rows stay and only their text changes, so that a streaming search takes neither focus nor hover.
const rows = Array.from({ length: ROWS }, () => {
  const usable = () => row.line && current() && current() === tabled();
  const [enter, leave] = [() => usable() && preview(row.line), () => preview(null)];
  const button = html("button", { onfocus: enter, onblur: leave });
  const events = {
    onmouseenter: enter,
    onmouseleave: leave,
    onclick: () => usable() && playMove(row.line[0]),
  };
  const row = html("tr", events, html("td", {}, button), html("td"), html("td"), html("td"));
  return row;
});
$("candidates").append(...rows);

function effort({ simulations, seconds }) {
  if (!simulations) return "no search";
  return `${whole(simulations)} visits in ${seconds < 1 ? `${Math.ceil(1000 * seconds)} ms` : `${seconds.toFixed(1)} s`}`;
}

function titleOf({ at, player }) {
  const number = movesTo(state.record, at).length + 1;
  return state.record.puzzle ? `Move ${number}` : `${live.drawn.board.players[player]}’s move ${number}`;
}

export function drawSearch() {
  const analysis = tabled();
  const moves = analysis ? ranked(analysis, overlay() === "policy") : [];
  const playable = mayMove() && analysis === current();
  $("search-title").textContent = analysis ? titleOf(analysis) : "Search";
  $("worth").textContent = byScore(analysis?.candidates[0]) ? "Score" : state.record.puzzle ? "Solve" : "Win";
  $("effort").textContent = analysis ? effort(analysis) : "";
  rows.forEach((row, rank) => {
    const { move, visits, prior, share, line } = moves[rank] ?? {};
    const texts = [visits && worth(moves[rank], 1), visits && whole(visits), move && percent(prior, 1)];
    texts.forEach((text, column) => (row.children[column + 1].textContent = text || ""));
    row.line = move && (line?.slice(0, PREVIEWED) ?? [move]);
    row.style.setProperty("--share", percent(share ?? 0, 1));
    const button = row.firstChild.firstChild;
    say(button, move && (analysis.meanings.get(move) ?? move));
    enable(button, playable);
  });
  $("line").textContent = $("line").title = analysis?.candidates[0]?.line.join(" ") ?? "";
}
