// Building elements. Strings become text nodes, so nothing from a file is ever read as markup.

export const $ = (id) => document.getElementById(id);
export const all = (selector) => [...document.querySelectorAll(selector)];

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name.startsWith("on")) element[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  for (const child of present(children)) element.append(child);
  return element;
}

const present = (children) => children.flat(2).filter((child) => child || child === 0);

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function fill(element, ...children) {
  element.replaceChildren();
  filled(element, {}, children);
}

const drawn = new WeakMap();

/** Refill `element` only when `key` changes, so that focus, open menus and animations survive a redraw. */
export function refill(element, key, build) {
  const text = JSON.stringify(key);
  if (drawn.get(element) === text) return false;
  drawn.set(element, text);
  fill(element, build());
  return true;
}

/** Show `text` in `element`, which is hidden when there is none. */
export function say(element, text) {
  refill(element, text || "", () => text);
  element.hidden = !text;
}

/** Unlike a disabled button, this one keeps the focus. Its handler must check for itself. */
export const enable = (button, usable) => button.setAttribute("aria-disabled", !usable);

export const options = (pairs) => pairs.map(([value, text]) => html("option", { value }, text));

export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
export const winRate = (value) => (1 + value) / 2;
export const brief = new Intl.NumberFormat("en", { notation: "compact" }).format;
export const points = new Intl.NumberFormat("en", {
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
  signDisplay: "negative",
}).format;
export const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
export const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
