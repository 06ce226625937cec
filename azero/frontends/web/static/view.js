// Drawing the page from the state.

import { Board } from "./board.js";
import { $, all, brief, html, percent, refill, say, whole, winRate } from "./dom.js";
import {
  atEnd,
  ended,
  engineToMove,
  goTo,
  live,
  mayMove,
  overlay,
  play,
  playerNames,
  preview,
  seatName,
  source,
  state,
  undoPoint,
} from "./game.js";
import { drawGraph } from "./graph.js";
import { complete, meant, pointer, targets } from "./pointer.js";

const ROWS = 6; // of the table of candidates
const MARKS = 12; // on the board
const PREVIEWED = 12; // moves of a line
const GRADES = { blunder: "??", mistake: "?" };

const board = new Board($("board"));
let shown = null; // the position that the pointer's picks belong to

const current = () => (live.analysis?.current ? live.analysis : null);
/** The search of this position or of a neighbour, such as the one behind the last reply. */
const recent = () => (Math.abs(live.analysis?.at - state.at) <= 1 ? live.analysis : null);
const options = (pairs) => pairs.map(([value, text]) => html("option", { value }, text));

function setSelect(id, pairs, value) {
  refill($(id), pairs, () => options(pairs));
  if ($(id).value !== String(value)) $(id).value = value;
}

function setRadio(name, value) {
  for (const input of all(`input[name=${name}]`)) input.checked = input.value === String(value);
}

/** Where `checkpoint` stands in its run. One that has been thinned away gives way to the next. */
export function checkpointIndex({ source: name, checkpoint }) {
  const { checkpoints } = source(name);
  const index = checkpoint === null ? -1 : checkpoints.findIndex((each) => each >= checkpoint);
  return index < 0 ? checkpoints.length - 1 : index;
}

function drawNetwork() {
  const { sources } = live.server;
  const { checkpoints, game } = source();
  setSelect(
    "source",
    sources.map(({ name, title, game }) => [name, title === game ? title : `${title} · ${game}`]),
    state.source,
  );
  const index = checkpointIndex(state);
  $("checkpoint-field").hidden ||= checkpoints.length < 2;
  Object.assign($("checkpoint"), { max: checkpoints.length - 1, value: index });
  $("checkpoint-count").textContent = `${index + 1} of ${checkpoints.length}`;
  const { minutes, games } = live.analysis?.progress ?? {};
  $("progress").textContent =
    games == null || minutes == null ? "" : `Trained for ${minutes.toFixed(1)} min, on ${whole(games)} games`;
  const seats = sources
    .filter((each) => each.game === game)
    .flatMap(({ name, checkpoints }) =>
      [...checkpoints.slice(0, -1), null].map((checkpoint) => ({ source: name, checkpoint })),
    );
  state.seats.forEach((seat, player) => {
    const checkpoint = source(seat.source).checkpoints.slice(0, -1)[checkpointIndex(seat)] ?? null;
    setSelect(
      `seat${player}`,
      seats.map((each) => [JSON.stringify(each), seatName(each)]),
      JSON.stringify({ source: seat.source, checkpoint }),
    );
  });
  setRadio("search", state.search);
  Object.assign($("lam"), { value: state.lam, disabled: state.search !== "apv" });
  $("lam-value").textContent = state.lam.toFixed(2);
}

function drawControls() {
  const { record, mode } = state;
  for (const element of all("[data-modes]"))
    element.hidden = !element.dataset.modes.split(" ").includes(mode);
  for (const element of all("[data-player]")) element.textContent = live.game.players[element.dataset.player];
  setRadio("mode", mode);
  setRadio("human", state.human);
  setRadio("overlay", overlay());
  const strengths = live.server.strengths.map(([name, count]) => [
    count,
    `${name} · ${count ? `${whole(count)} visits` : "no search"}`,
  ]);
  setSelect("strength", strengths, state.simulations[mode]);
  $("owners").checked = state.owners;
  $("owners-field").hidden = !live.game.ownership;
  $("run").textContent = live.running ? "Pause" : "Start";
  $("trunk").hidden = !state.trunk || mode !== "analyse";
  $("collection").hidden = !(live.upload?.games > 1);
  if (
    live.upload &&
    refill(
      $("collection-label"),
      [live.upload.number, live.upload.games],
      () => `Game, of ${whole(live.upload.games)} in the file`,
    )
  ) {
    Object.assign($("number"), { max: live.upload.games, value: live.upload.number });
  }
  const usable = {
    hint: !ended() && live.position.toPlay === state.human,
    undo: undoPoint() >= 0,
    resign: !ended() && record.resigned === null,
    review: record.moves.length > 0 && live.reviewed === null,
    first: state.at > 0,
    back: state.at > 0,
    forward: !atEnd(),
    last: !atEnd(),
    move: mode !== "watch",
  };
  for (const [id, on] of Object.entries(usable)) $(id).disabled = !on;
}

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

function marks() {
  const analysis = current();
  if (!analysis || overlay() === "none") return [];
  const byPolicy = overlay() === "policy" || !analysis.candidates.length;
  const moves = ranked(analysis, byPolicy);
  const clicksOf = new Map(live.position.legal.map(({ move, clicks }) => [move, clicks]));
  const arrows = live.position.legal.some(({ clicks }) => clicks.length > 1);
  return moves
    .slice(0, arrows ? ROWS : byPolicy ? Infinity : MARKS)
    .flatMap(({ move, value, visits, prior, share }, rank) => {
      const common = { move, best: rank === 0, clicks: clicksOf.get(move) };
      if (byPolicy) {
        const size = prior < 0.02 ? 0.1 + 2.5 * Math.sqrt(prior) : 0.62 + 0.38 * Math.sqrt(prior);
        const text = prior >= 0.02 && percent(prior);
        return prior < 0.002
          ? []
          : {
              ...common,
              colour: `hsl(${265 - 15 * share} 95% ${84 - 8 * share}%)`,
              opacity: 0.7 + 0.3 * share,
              size,
              text,
            };
      }
      const hue = 160 - 150 * Math.min(1, Math.max(0, winRate(moves[0].value) - winRate(value)) / 0.2);
      const look = {
        colour: rank ? `hsl(${hue} 62% 66%)` : "#4cc9f5",
        opacity: rank ? 0.85 + 0.15 * Math.sqrt(share) : 1,
        size: 1,
      };
      return rank && share < 0.004
        ? []
        : { ...common, ...look, text: percent(winRate(value)), small: brief(visits) };
    });
}

function drawBoard() {
  const { game, position, preview: line } = live;
  if (board.game !== game) {
    board.lay(game);
    Object.assign(pointer, {
      hover: null,
      cursor: Math.floor(game.rows / 2) * game.cols + Math.floor(game.cols / 2),
    });
  }
  if (shown !== position) [shown, pointer.picked] = [position, []];
  const { picked, cursor } = pointer;
  const labels = line ? [] : marks();
  const next = line ? [] : targets(picked);
  const hover = meant(pointer.hover);
  const empty = position.cells.filter((content) => !content).length;
  const hinted = picked.length || (game.look === "felt" && next.length < empty && !labels.length);
  board.showPosition(line ?? position, line?.ahead ?? 0, !line && state.record.moves[state.at - 1]?.grade);
  board.showOwners(
    line ? null : (position.ownership ?? (state.owners ? current()?.ownership : null)),
    position.cells,
  );
  board.showMarks(
    labels.filter(({ clicks }) => clicks?.length && (!picked.length || clicks[0] === picked[0])),
  );
  board.showPointer({
    picked,
    cursor,
    targets: hinted ? next : [],
    ghost:
      next.includes(hover) && !position.cells[hover] && !labels.some(({ clicks }) => clicks?.at(-1) === hover)
        ? hover
        : null,
    player: position.toPlay,
    pointing: next.includes(hover),
  });
  $("stage").hidden = game.look === "text";
  say($("diagram"), (line ?? position).diagram);

  const choices = complete(picked).map(({ move }) => move);
  refill($("choices"), choices, () =>
    choices.map((move) =>
      html("button", { value: move, onclick: () => play(move) }, move, html("small", { hidden: "" })),
    ),
  );
  for (const button of $("choices").children) {
    const label = labels.find(({ move }) => move === button.value);
    button.disabled = !mayMove();
    button.classList.toggle("best", Boolean(label?.best));
    say(button.lastChild, label?.text);
  }
}

function outcome() {
  const { resigned, result } = state.record;
  const { players } = live.game;
  if (resigned !== null && atEnd()) return `${players[1 - resigned]} wins by resignation`;
  const recorded = atEnd() && result && state.mode === "analyse" && `Recorded: ${result.slice(0, 40)}`;
  return [live.position.result, recorded].filter(Boolean).join(" · ") || null;
}

function drawStanding() {
  const { record, at, mode } = state;
  const { players } = live.game;
  const { toPlay } = live.position;
  const value = record.values.slice(Math.max(0, at - 1), at + 1).findLast((each) => each != null);
  playerNames().forEach((name, player) => {
    const [, label, figure] = $(`player${player}`).children;
    label.textContent = label.title = name ? `${players[player]} · ${name}` : players[player];
    figure.textContent = value == null ? "–" : percent(winRate(player ? -value : value));
    $(`player${player}`).classList.toggle("turn", player === toPlay && !ended());
  });
  $("balance").style.width = percent(winRate(value ?? 0), 1);
  const turn = engineToMove()
    ? `${players[toPlay]} is thinking…`
    : mode === "play" && toPlay === state.human
      ? "Your move"
      : `${players[toPlay]} to play`;
  const last = record.moves[at - 1];
  const aside = last && !live.position.trail.at(-1)?.length ? `${players[last.player]}: ${last.move}. ` : "";
  say($("status"), outcome() ?? aside + turn);
  say($("verdict"), ended() && outcome());
  const lead = ended() ? null : recent()?.lead;
  $("lead").textContent =
    lead == null || Math.abs(lead) < 0.05
      ? ""
      : `${players[lead < 0 ? 1 : 0]} by ${Math.abs(lead).toFixed(1)}`;
  drawGraph($("graph"), record, at, players);
}

// The rows stay and only their text changes, so that a streaming search takes neither focus nor hover.
const rows = Array.from({ length: ROWS }, () => {
  const [enter, leave] = [() => current() && row.line && preview(row.line), () => preview(null)];
  const button = html("button", { onfocus: enter, onblur: leave });
  const events = {
    onmouseenter: enter,
    onmouseleave: leave,
    onclick: () => button.disabled || play(button.textContent),
  };
  const row = html("tr", events, html("td", {}, button), html("td"), html("td"), html("td"));
  return row;
});
$("candidates").append(...rows);

function drawSearch() {
  const analysis = recent();
  const moves = analysis ? ranked(analysis, overlay() === "policy") : [];
  $("search-title").textContent = analysis
    ? `${live.game.players[analysis.player]}’s move ${analysis.at + 1}`
    : "Search";
  const { simulations, seconds } = analysis ?? {};
  $("effort").textContent = !analysis
    ? ""
    : simulations
      ? `${whole(simulations)} visits in ${seconds < 1 ? `${Math.ceil(1000 * seconds)} ms` : `${seconds.toFixed(1)} s`}`
      : "no search";
  rows.forEach((row, rank) => {
    const { move, value, visits, prior, share, line } = moves[rank] ?? {};
    const texts = [visits && percent(winRate(value), 1), visits && whole(visits), move && percent(prior, 1)];
    texts.forEach((text, column) => (row.children[column + 1].textContent = text || ""));
    row.line = move && (line?.slice(0, PREVIEWED) ?? [move]);
    row.style.setProperty("--share", percent(share ?? 0, 1));
    const button = row.firstChild.firstChild;
    say(button, move);
    button.disabled = !move || !current();
  });
  $("line").textContent = $("line").title = analysis?.candidates[0]?.line.join(" ") ?? "";
}

function drawRecord() {
  const { moves, comment } = state.record;
  const list = $("moves");
  const entries = moves.map(({ move, player, grade }) => [move, player, grade]);
  const grew = refill(list, entries, () =>
    entries.map(([move, player, grade], index) =>
      html(
        "button",
        { class: grade, tabindex: -1, onclick: () => goTo(index + 1) },
        html("small", {}, index + 1),
        html("i", { class: `chip p${player}` }),
        move + (GRADES[grade] ?? ""),
      ),
    ),
  );
  list.style.setProperty(
    "--move-width",
    `${42 + 7.5 * Math.max(4, ...moves.map(({ move }) => move.length))}px`,
  );
  const [was, now] = [list.querySelector("[aria-current]"), list.children[state.at - 1]];
  if (grew || was !== now) {
    was?.removeAttribute("aria-current");
    now?.setAttribute("aria-current", "true");
    list.scrollTop = now ? now.offsetTop - list.clientHeight / 2 + now.offsetHeight / 2 : 0;
  }
  $("record-note").textContent =
    live.reviewed === null
      ? state.trunk
        ? "a variation"
        : ""
      : `reviewing ${live.reviewed} of ${moves.length}`;
  const last = moves[state.at - 1];
  const costly = last?.loss >= 0.005 && last.best !== last.move;
  say(
    $("remark"),
    costly && `${last.move} loses ${percent(last.loss)} of win rate. The network prefers ${last.best}.`,
  );
  $("remark").className = last?.grade ?? "";
  say($("comment"), last ? last.comment : comment);
  if (was !== now && last) $("spoken").textContent = `${live.game.players[last.player]} ${last.move}`;
}

let waiting = false;

/** Redraw at the next frame. */
export function draw() {
  document.body.dataset.busy = true;
  if (waiting) return;
  waiting = true;
  requestAnimationFrame(() => {
    waiting = false;
    if (!live.settled) return;
    for (const part of [drawControls, drawNetwork, drawBoard, drawStanding, drawSearch, drawRecord]) part();
    document.body.dataset.busy = engineToMove() || live.reviewed !== null;
  });
}
