// The board as SVG. Neighbouring cells are 100 units apart. `game` is the server's description of it.

import { fill, refill, svg } from "./dom.js";

const STEP = 100;
const WALL = 3; // as a cell's content
const HEX_RADIUS = STEP / Math.sqrt(3);
const LAYERS = ["under", "pieces", "labels", "owners", "notes", "marks", "pointer"]; // from the bottom
const COLOURS = {
  black: ["#17191d", "#fff"],
  white: ["#f4f2ec", "#17191d"],
  red: ["#e5393f", "#fff"],
  yellow: ["#fbc92b", "#17191d"],
};

const SHAPES = {
  triangle: "M0 -30L26 15H-26Z",
  square: "M-22 -22H22V22H-22Z",
  circle: "M-28 0a28 28 0 0 0 56 0a28 28 0 0 0 -56 0",
  cross: "M-21 -21L21 21M21 -21L-21 21",
};

/** Each player's colour and one that shows on it. A player who is named after a colour gets it. */
function colours(game) {
  const named = game.players.map((name) => name.toLowerCase());
  if (named.length === 1) return [COLOURS.black, COLOURS.white];
  return (named.every((name) => Object.hasOwn(COLOURS, name)) ? named : ["black", "white"]).map(
    (n) => COLOURS[n],
  );
}

function gradient(tag, attributes, ...stops) {
  return svg(
    tag,
    attributes,
    stops.map(([offset, colour]) => svg("stop", { offset, "stop-color": colour })),
  );
}

function shine([colour], player) {
  const mixed = (other, share) => `color-mix(in srgb, ${colour}, ${other} ${share}%)`;
  const shape = { id: `shine${player}`, cx: 0.36, cy: 0.3, r: 0.78 };
  return gradient("radialGradient", shape, [0, mixed("#fff", 30)], [0.5, colour], [1, mixed("#000", 22)]);
}

const range = (count) => [...Array(count).keys()];
const square = (side, attributes) =>
  svg("rect", { x: -side / 2, y: -side / 2, width: side, height: side, ...attributes });

export class Board {
  constructor(element) {
    this.element = element;
  }

  /** Draw the empty board of `game`, upside down if it is `turned`. */
  lay(game, turned) {
    this.game = game;
    this.turned = turned;
    this.shown = null;
    this.lettered = game.players.every((name) => name.length === 1); // such as X and O
    const { rows, cols, look } = game;
    const hexagons = look === "hexagons";
    const [right, bottom] = turned ? this.point(0, 0) : this.point(rows - 1, cols - 1);
    const [side, top] = hexagons ? [135, 125] : look === "intersections" ? [92, 92] : [100, 100];
    const frame = { x: -side, y: -top, width: right + 2 * side, height: bottom + 2 * top };
    const cells = range(rows * cols);
    const page = document.documentElement.style;
    colours(game).forEach(([colour, contrast], player) => {
      page.setProperty(`--p${player}`, colour);
      page.setProperty(`--on-p${player}`, contrast);
    });
    page.setProperty("--lettering", `${Math.min(36, 10 + Math.max(frame.width, frame.height) / 85)}px`);
    page.setProperty("--aspect", frame.width / frame.height);
    this.element.setAttribute("viewBox", Object.values(frame).join(" "));
    this.element.setAttribute("class", look);
    this.layers = Object.fromEntries(LAYERS.map((name) => [name, svg("g", { class: name })]));
    fill(
      this.element,
      svg(
        "defs",
        {},
        gradient("linearGradient", { id: "wood", x2: 1, y2: 1 }, [0, "#ebc57f"], [1, "#dcaa5c"]),
        gradient("radialGradient", { id: "shadow" }, [0.75, "#0007"], [1, "#0000"]),
        colours(game).map(shine),
      ),
      svg("rect", { class: "slab", rx: Math.max(frame.width, frame.height) / 60, ...frame }),
      svg(
        "g",
        {},
        hexagons && this.shores(),
        look === "intersections" ? this.lines() : cells.map((c) => this.tile(c)),
      ),
      svg("g", {}, this.coordinates()),
      Object.values(this.layers),
      svg(
        "g",
        { class: "hits" },
        cells.map((cell) => this.outline(cell, { "data-cell": cell })),
      ),
    );
  }

  point(row, col) {
    if (this.turned) [row, col] = [this.game.rows - 1 - row, this.game.cols - 1 - col];
    return this.game.look === "hexagons"
      ? [STEP * (col + row / 2), 1.5 * HEX_RADIUS * row]
      : [STEP * col, STEP * row];
  }

  place(cell) {
    return [Math.floor(cell / this.game.cols), cell % this.game.cols];
  }

  cellNamed(name) {
    const { rows, cols, rowNames, colNames } = this.game;
    return range(rows * cols).find(
      (cell) => colNames[cell % cols] + rowNames[Math.floor(cell / cols)] === name,
    );
  }

  centre(cell) {
    return this.point(...this.place(cell));
  }

  at(cell) {
    return { transform: `translate(${this.centre(cell)})` };
  }

  /** A hexagon's corners, numbered clockwise from the top. */
  corners(row, col, numbers) {
    const [x, y] = this.point(row, col);
    return numbers.map((n) => [
      x + HEX_RADIUS * Math.sin((n * Math.PI) / 3),
      y - HEX_RADIUS * Math.cos((n * Math.PI) / 3),
    ]);
  }

  outline(cell, attributes) {
    if (this.game.look !== "hexagons") return square(STEP, { ...this.at(cell), ...attributes });
    return svg("polygon", { points: this.corners(...this.place(cell), range(6)).join(" "), ...attributes });
  }

  tile(cell) {
    const [row, col] = this.place(cell);
    const attributes = { class: (row + col) % 2 ? "tile odd" : "tile" };
    switch (this.game.look) {
      case "columns":
        return svg("circle", { r: 43, ...this.at(cell), ...attributes });
      case "felt":
        return square(96, { rx: 6, ...this.at(cell), ...attributes });
      case "lattice":
        return (row + col) % 2 === 1 && this.bar(cell, { ...this.at(cell), ...attributes });
      default:
        return this.outline(cell, attributes);
    }
  }

  /** On a lattice, the line that joins two dots. */
  bar(cell, attributes) {
    const [width, height] = this.place(cell)[0] % 2 ? [24, 160] : [160, 24];
    return svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: 12, ...attributes });
  }

  lines() {
    const { rows, cols } = this.game;
    const [width, height] = this.point(rows - 1, cols - 1);
    const path = [
      ...range(rows).map((r) => `M0 ${STEP * r}h${width}`),
      ...range(cols).map((c) => `M${STEP * c} 0v${height}`),
    ];
    const inset = rows < 13 ? 2 : 3;
    const lines = rows === cols && rows >= 7 && rows % 2 ? [inset, (rows - 1) / 2, rows - 1 - inset] : [];
    const stars = lines.flatMap((row, i) =>
      lines.map((col, j) => (rows >= 17 || (i + j) % 2 === 0) && row * cols + col),
    );
    return [
      svg("path", { class: "rule", d: path.join("") }),
      svg("rect", { class: "rule border", width, height }),
      ...stars.filter(Boolean).map((cell) => svg("circle", { class: "star", r: 8, ...this.at(cell) })),
    ];
  }

  /** The sides that each player must join. */
  shores() {
    const { rows, cols } = this.game;
    const sides = [
      [1, range(rows).flatMap((row) => this.corners(row, 0, [5, 4]))],
      [1, range(rows).flatMap((row) => this.corners(row, cols - 1, [1, 2]))],
      [0, range(cols).flatMap((col) => this.corners(0, col, [5, 0, 1]))],
      [0, range(cols).flatMap((col) => this.corners(rows - 1, col, [4, 3, 2]))],
    ];
    return sides.map(([player, points]) =>
      svg("polyline", { class: `shore p${player}`, points: points.join(" ") }),
    );
  }

  coordinates() {
    const { rows, cols, look, rowNames, colNames } = this.game;
    const out = { hexagons: 1, intersections: 0.68 }[look] ?? 0.75;
    const label = (name, [x, y]) => svg("text", { class: "coordinate", x, y }, name);
    return [
      colNames.flatMap((name, col) => [-out, rows - 1 + out].map((row) => label(name, this.point(row, col)))),
      look === "columns"
        ? []
        : rowNames.flatMap((name, row) =>
            [-out, cols - 1 + out].map((col) => label(name, this.point(row, col))),
          ),
    ].flat();
  }

  /** What stands on a cell: 1 or 2 is a player's piece, and anything else belongs to nobody. */
  piece(cell, content, attributes = {}, ...extras) {
    const { look, players } = this.game;
    if (content !== 1 && content !== 2) {
      if (look === "lattice") return svg("circle", { class: "star", r: 13, ...this.at(cell) });
      if (content === WALL) return this.outline(cell, { class: "wall" });
      return svg("text", { class: "neutral", ...this.at(cell) }, content);
    }
    const r = { intersections: 47.5, hexagons: 39 }[look] ?? 41;
    const [row, col] = this.place(cell);
    let body = [svg("circle", { class: "shadow", cx: 3, cy: 5, r: r + 5 }), svg("circle", { r })];
    if (look === "lattice")
      body = (row + col) % 2 ? this.bar(cell, {}) : square(150, { class: "box", rx: 14 });
    else if (this.lettered) body = svg("text", { class: "letter" }, players[content - 1]);
    const classes = `piece p${content - 1} ${attributes.class ?? ""}`;
    return svg("g", { ...attributes, ...this.at(cell), class: classes }, svg("g", {}, body, extras));
  }

  /** Show a position. `numbered` labels its last so many moves, and `grade` colours the last one's ring. */
  showPosition({ cells, labels, trail, ending }, numbered, grade) {
    const dead = ending?.dead ?? [];
    const last = trail.at(-1) ?? [];
    const numbers = new Map(
      trail.slice(trail.length - numbered).map((clicks, index) => [clicks.at(-1), index + 1]),
    );
    const before = this.shown;
    this.shown = cells;
    refill(this.layers.pieces, [cells, labels, trail, dead, numbered, grade], () =>
      cells.map((content, cell) => {
        if (!content) return null;
        const fresh = before && before[cell] !== content && !numbered;
        const latest = cell === last.at(-1);
        const attributes = { class: `${fresh ? "fresh" : ""} ${dead.includes(cell) ? "dead" : ""}` };
        if (fresh && latest) attributes["--from"] = this.entrance(last);
        const ring =
          latest &&
          svg("circle", {
            class: `latest ${grade || ""}`,
            r: this.game.look === "lattice" ? 5 : this.lettered ? 43 : labels[cell] ? 33 : 21,
          });
        return this.piece(
          cell,
          content,
          attributes,
          numbers.has(cell) && !labels[cell] ? svg("text", { class: "number" }, numbers.get(cell)) : ring,
        );
      }),
    );
    refill(this.layers.labels, [cells, labels], () =>
      labels.map((label, cell) => label && this.label(cell, cells[cell], label)),
    );
  }

  /** The game's own text for a cell, shrunk to fit. */
  label(cell, content, text) {
    const size = Math.min(46, 130 / text.length);
    return svg("text", { class: `label on${content}`, "font-size": size, ...this.at(cell) }, text);
  }

  /** Where the piece of a move comes in from. */
  entrance(clicks) {
    const [[x, y], [toX, toY]] = [clicks[0], clicks.at(-1)].map((cell) => this.centre(cell));
    if (this.game.look === "columns") return `translateY(${-toY}px)`;
    return clicks.length > 1 ? `translate(${x - toX}px, ${y - toY}px)` : "scale(1.12)";
  }

  /** `owners` is from +1, the first player's cell, to -1. A piece that will stay its owner's is left bare. */
  showOwners(owners, cells) {
    refill(this.layers.owners, [owners, cells], () =>
      (owners ?? []).map((owner, cell) => {
        const player = owner > 0 ? 0 : 1;
        if (Math.abs(owner) < 0.15 || cells[cell] === 1 + player) return null;
        return square(38 * Math.abs(owner), {
          class: `owner p${player}`,
          rx: 4,
          opacity: 0.78,
          ...this.at(cell),
        });
      }),
    );
  }

  /** Each note is a `branch` of the record or a file's `mark`, on a `cell`. `line` is the cells that won. */
  showNotes(notes, cells, line) {
    const drawing = ({ mark, branch }) => {
      if (branch) return svg("circle", { class: "branch", r: 47 });
      if (Object.hasOwn(SHAPES, mark)) return svg("path", { d: SHAPES[mark] });
      return svg("text", { class: mark.length > 2 && "long" }, mark.slice(0, 8));
    };
    refill(this.layers.notes, [notes, cells, line], () => [
      notes.map((note) =>
        svg("g", { class: `note on${cells[note.cell]}`, ...this.at(note.cell) }, drawing(note)),
      ),
      line.length > 0 &&
        svg("polyline", { class: "winning", points: line.map((cell) => this.centre(cell)).join(" ") }),
    ]);
  }

  /** Label moves, the first on top. Each has `clicks`, a `colour`, an `opacity`, a `size` and up to two lines of text. */
  showMarks(marks) {
    const [arrows, badges] = [[], []];
    marks.forEach(({ clicks, colour, opacity, size, text, small, best }) => {
      let [x, y] = this.centre(clicks.at(-1));
      if (clicks.length > 1) {
        const [fromX, fromY] = this.centre(clicks.at(-2));
        const length = Math.hypot(x - fromX, y - fromY);
        const turn = (Math.atan2(y - fromY, x - fromX) * 180) / Math.PI;
        const transform = `translate(${x} ${y}) rotate(${turn})`;
        arrows.push(
          svg("path", {
            class: "arrow",
            d: `M${-length} 0H-6m-13 -13l13 13l-13 13`,
            transform,
            opacity,
            "--fill": colour,
          }),
        );
        // The label sits short of the target, so that two moves to one cell both show.
        const short = length && 0.25 + 26 / length;
        [x, y, size] = [x - (x - fromX) * short, y - (y - fromY) * short, 0.3 + 0.3 * size];
      }
      badges.unshift(
        svg(
          "g",
          {
            class: best ? "mark best" : "mark",
            transform: `translate(${x} ${y}) scale(${size})`,
            opacity,
            "--fill": colour,
          },
          svg("circle", { r: 44 }),
          text && svg("text", { y: small ? -9 : 0 }, text),
          small && svg("text", { class: "small", y: 19 }, small),
        ),
      );
    });
    fill(this.layers.marks, arrows, badges);
  }

  /** What the person is in the middle of: picked cells, where they may go on to, and the cell pointed at. */
  showPointer({ cells, picked, targets, ghost, player, cursor, pointing }) {
    fill(
      this.layers.under,
      picked.map((cell) => this.outline(cell, { class: "picked" })),
    );
    fill(
      this.layers.pointer,
      targets.map((cell) =>
        svg("circle", {
          class: cells[cell] ? "movable" : picked.length ? "picked" : "target",
          r: cells[cell] ? 46 : picked.length ? 17 : 9,
          ...this.at(cell),
        }),
      ),
      ghost != null && this.piece(ghost, 1 + player, { class: "ghost" }),
      this.outline(cursor, { class: "cursor", rx: 14 }),
    );
    this.element.classList.toggle("pointing", pointing);
  }
}
