// A strength is a number of visits or, for a network that plays, a level such as "level 3".

import { whole } from "./dom.js";
import { live } from "./state.js";

export const parseStrength = (text) => (text.startsWith("level") ? text : Number(text));

/** As a request has it. */
export const effortOf = (strength) =>
  typeof strength === "string" ? { level: Number(strength.split(" ")[1]) } : { simulations: strength };

/** Pairs of a strength and its name. */
export function strengthChoices(mode) {
  const levels = Array.from({ length: mode === "play" ? live.server.levels : 0 }, (_, index) => index + 1);
  return [
    ...levels.map((level) => [`level ${level}`, `Level ${level}`]),
    ...live.server.strengths.map(([name, count]) => [
      count,
      `${name} · ${count ? `${whole(count)} visits` : "no search"}`,
    ]),
  ];
}
