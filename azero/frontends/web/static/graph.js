// A curve along a line of nodes, with a dot on each mistake.

import { refill, svg } from "./dom.js";

const [WIDTH, HEIGHT, MARGIN, FEWEST_MOVES] = [320, 96, 8, 20];

const yOf = (height) => HEIGHT - MARGIN - (HEIGHT - 2 * MARGIN) * height;
const stride = (count) => (WIDTH - 2 * MARGIN) / Math.max(FEWEST_MOVES, count - 1);

/** `heights` are from 0 to 1, `ends` name the top and the bottom, and the curve is shaded from `base`. */
export function drawGraph(element, { heights, ends, base, grades, at }) {
  refill(element, [heights, ends, grades, at], () => {
    const x = (index) => MARGIN + index * stride(heights.length);
    const y = (index) => yOf(heights[index]);
    const known = heights.flatMap((height, index) => (height == null ? [] : [index]));
    const points = known.map((index) => [x(index), y(index)]).join(" ");
    const dot = (index, grade) =>
      heights[index] != null && svg("circle", { class: grade, cx: x(index), cy: y(index), r: 4 });
    return [
      svg("line", { class: "even", x2: WIDTH, y1: yOf(base), y2: yOf(base) }),
      svg("text", { x: 6, y: 13 }, ends[0]),
      svg("text", { x: 6, y: HEIGHT - 6 }, ends[1]),
      known.length > 1 && [
        svg("polygon", {
          class: "area",
          points: `${x(known[0])},${yOf(base)} ${points} ${x(known.at(-1))},${yOf(base)}`,
        }),
        svg("polyline", { class: "curve", points }),
      ],
      at > 0 && svg("line", { class: "now", x1: x(at), x2: x(at), y2: HEIGHT }),
      dot(at),
      grades.map((grade, index) => grade && dot(index, grade)),
    ];
  });
}

/** The index, in a graph of `count` nodes, of the one that `event` is over. */
export function stepsAt(element, count, event) {
  const { left, width } = element.getBoundingClientRect();
  const steps = Math.round((((event.clientX - left) / width) * WIDTH - MARGIN) / stride(count));
  return Math.max(0, Math.min(count - 1, steps));
}
