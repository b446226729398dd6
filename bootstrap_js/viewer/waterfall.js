// What a step caused, each line under its cause. A line opens to its details.

import { make } from "../dom/make.js";
import { duration } from "./parts.js";
import { source } from "./source.js";

/** @param {string} text */
function pretty(text) {
  try {
    // Parsing would round a long number.
    return /^[{[]/.test(text) && !/\d{16}/.test(text) ? JSON.stringify(JSON.parse(text), null, 2) : text;
  } catch {
    return text;
  }
}

/** @param {NonNullable<Wire.Entry["cells"]>} cells */
function rowTable(cells) {
  const sides = /** @type {const} */ ([1, 2]).filter((side) => cells[0][side] !== null);
  const titles = sides.length > 1 ? ["Before", "After"] : [sides[0] === 1 ? "Before it was deleted" : "As it was inserted"];
  const row = (/** @type {typeof cells[number]} */ cell) =>
    make(sides.length > 1 && cell[1] !== cell[2] ? "tr differs" : "tr", {}, make("th", { scope: "row" }, cell[0]), sides.map((side) => make("td", {}, cell[side])));
  return make("table", {}, make("thead", {}, make("tr", {}, ["Column", ...titles].map((title) => make("th", { scope: "col" }, title)))), make("tbody", {}, cells.map(row)));
}

/** @param {Wire.Entry} entry */
function details({ facts = [], cells, statements = [], source: place, text }) {
  const told = [...facts, ...statements.map(([sql, where]) => [where || "In a library", sql])];
  const parts = [
    cells && rowTable(cells),
    told.length > 0 && make("dl", {}, told.map(([label, fact]) => [make("dt", {}, label), make("dd", {}, pretty(fact))])),
    source(place),
  ];
  return make("div opened", {}, parts.some(Boolean) ? parts : make("p", {}, text));
}

/** @param {Wire.Entry} entry @param {number} span the length of the whole step */
function line(entry, span) {
  const { depth, kind, text, tone = "plain", start, ms, source: place } = entry;
  const bar = typeof start === "number" && make("span bar");
  if (bar) Object.assign(bar.style, { left: `${(97 * Number(start)) / span}%`, width: `${(97 * (ms ?? 0)) / span}%` });
  const what = make("span what", {}, make("span kind", {}, kind), make("span words", {}, tone === "bad" && make("span unseen-label", {}, "Failed: "), text));
  what.style.setProperty("--depth", String(Math.min(depth, 7)));
  const summary = make("summary", {}, what, make("code where", { title: place }, place?.split("/").at(-1)), make("span track", {}, bar), make("span time", {}, duration(ms)));
  const whole = make(`details entry ${tone}`, { "data-kind": kind }, summary);
  whole.addEventListener("toggle", () => whole.append(details(entry)), { once: true });
  return make("li", {}, whole);
}

/** @param {Wire.Entry[]} entries */
export function waterfall(entries) {
  const span = Math.max(1, ...entries.map(({ start, ms }) => (start ?? 0) + (ms ?? 0)));
  return make("ol waterfall", {}, entries.map((entry) => line(entry, span)));
}
