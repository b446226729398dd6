// The gate's result.

import { make } from "../dom/make.js";
import { badge, command, list, sentence } from "./parts.js";
import { source } from "./source.js";

/** @param {Wire.GateView} gate */
export function gatePage({ status, because, neverRan, weakened, removed, survivors }) {
  const lineOf = (/** @type {Wire.NeverRan} */ { source: place }) => Number(place.split(":").at(-1));
  /** Lines that follow each other are one stretch. @type {Wire.NeverRan[][]} */
  const stretches = [];
  for (const line of neverRan) {
    const last = stretches.at(-1);
    const isNext = last && last[0].source.split(":")[0] === line.source.split(":")[0] && lineOf(line) - lineOf(last[0]) <= 4;
    if (isNext) last.push(line);
    else stretches.push([line]);
  }
  return [
    make("div title", {}, badge(status), make("h2", { tabindex: -1 }, "The gate")),
    make("p lead", {}, `${sentence(because)}.`),
    stretches.length > 0 && make("h3", {}, "Changed lines that never ran"),
    stretches.map((lines) => make("section", {}, source(lines[0].source, lines.map(lineOf)), make("p soft", {}, `Next: ${lines[0].advice}.`))),
    removed.length > 0 && [make("h3", {}, "Removed, and no flow shows the difference"), list(removed)],
    survivors && [make("h3", {}, "Faults that no flow notices"), list(survivors)],
    weakened.length > 0 && [make("h3", {}, "Weaker than before"), list(weakened), make("p", {}, "If that is meant, approve it: ", command("reticle gate --approve"))],
  ];
}
