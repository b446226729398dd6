// How a footprint differs.

import { make } from "../dom/make.js";
import { command } from "./parts.js";
import { source } from "./source.js";
import { linkTo, state } from "./state.js";

/** @param {string} text @param {string} other @returns the text, with what the other lacks marked */
function marked(text, other) {
  const [own, theirs] = [text, other].map((each) => each.split(/(\W)/));
  const same = (/** @type {number} */ index) => own.at(index) === theirs.at(index);
  let [lead, tail] = [0, 0];
  while (lead < own.length && same(lead)) lead++;
  while (lead + tail < Math.min(own.length, theirs.length) && same(-1 - tail)) tail++;
  const [before, within, after] = [own.slice(0, lead), own.slice(lead, own.length - tail), own.slice(own.length - tail)].map((words) => words.join(""));
  return other ? [before, make("mark", {}, within), after] : text;
}

/** @param {Wire.Changed} change */
export function difference({ was = "", now = "", moved, source: place }) {
  const side = (/** @type {string} */ tone, /** @type {string} */ word, /** @type {import("../dom/make.js").Child} */ text) => make(`div side ${tone}`, {}, make("span", {}, word), make("code", {}, text));
  const sides = moved ? side("moved", "moved", now) : [was && side("bad", "was", marked(was, now)), now && side("good", "now", marked(now, was))];
  return make("div difference", {}, sides, place && make("details", {}, make("summary", {}, make("code", {}, place)), source(place)));
}

/** @param {string[]} names */
export const acceptAdvice = (names) =>
  make("p", {}, "If each difference is meant, accept it: ", command(["reticle accept", ...(names.length > 6 ? [] : names)].join(" ")), " Else fix the app.");

export const changedFlows = () => (state.run.flows ?? []).filter((flow) => flow.changes);

/** Each difference once, with the flows that have it. */
export function changesPage() {
  const all = changedFlows().flatMap((flow) => (flow.changes ?? []).map((change) => ({ flow, change })));
  const groups = [...Map.groupBy(all, ({ change }) => `${change.was}\n${change.now}`).values()];
  const links = (/** @type {typeof all} */ group) => group.map(({ flow, change }, index) => [index > 0 && ", ", make("a", { href: linkTo(flow.name, change.step) }, flow.name)]);
  return [
    make("h2", { tabindex: -1 }, "What changed"),
    acceptAdvice(changedFlows().map(({ name }) => name)),
    groups.slice(0, 300).map((group) => make("section", {}, make("h3", {}, "In ", links(group)), difference(group[0].change))),
  ];
}
