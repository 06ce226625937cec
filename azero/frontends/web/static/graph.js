// The first player's win rate over the game.

import { refill, svg, winRate } from "./dom.js";

const [WIDTH, HEIGHT, MARGIN, FEWEST_MOVES] = [320, 96, 8, 20];

const stride = (record) => (WIDTH - 2 * MARGIN) / Math.max(FEWEST_MOVES, record.moves.length);

export function drawGraph(element, record, at, players) {
  const grades = record.moves.map((move) => move.grade);
  refill(element, [record.values, grades, at, players], () => {
    const x = (index) => MARGIN + index * stride(record);
    const y = (index) => HEIGHT - MARGIN - (HEIGHT - 2 * MARGIN) * winRate(record.values[index]);
    const known = record.values.flatMap((value, index) => (value == null ? [] : [index]));
    const points = known.map((index) => [x(index), y(index)]).join(" ");
    const dot = (index, grade) =>
      known.includes(index) && svg("circle", { class: grade, cx: x(index), cy: y(index), r: 4 });
    return [
      svg("line", { class: "even", x2: WIDTH, y1: HEIGHT / 2, y2: HEIGHT / 2 }),
      svg("text", { x: 6, y: 13 }, players[0]),
      svg("text", { x: 6, y: HEIGHT - 6 }, players[1]),
      known.length > 1 && [
        svg("polygon", {
          class: "area",
          points: `${x(known[0])},${HEIGHT / 2} ${points} ${x(known.at(-1))},${HEIGHT / 2}`,
        }),
        svg("polyline", { class: "curve", points }),
      ],
      at > 0 && svg("line", { class: "now", x1: x(at), x2: x(at), y2: HEIGHT }),
      dot(at),
      grades.map((grade, index) => grade && dot(index + 1, grade)),
    ];
  });
}

/** The number of moves at the point of the graph that `event` is over. */
export function movesAt(element, record, event) {
  const { left, width } = element.getBoundingClientRect();
  return Math.round((((event.clientX - left) / width) * WIDTH - MARGIN) / stride(record));
}
