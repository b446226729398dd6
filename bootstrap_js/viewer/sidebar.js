// The flows, failures first, with search and filters.

import { make } from "../dom/make.js";
import { changedFlows } from "./changes.js";
import { duration, sign, toneOf } from "./parts.js";
import { allFlows, CHANGES, chosen, CRAWL, DIFF, GATE, linkTo, state, statusOf } from "./state.js";

const FILTERS = { "": "All", bad: "Failed", moved: "Changed", doubt: "Unknown", good: "Passed" };
const search = /** @type {HTMLInputElement} */ (make("input", { type: "search", placeholder: "Search flows, steps, tables, files", "aria-label": "Search", input: drawSidebar }));
const filters = make("div filters", { role: "group", "aria-label": "Filter" });
const flows = make("ul flows");
const count = make("p soft", { role: "status" });
let filter = "";

export const sidebar = make("nav", { "aria-label": "Flows", keydown: onKey }, search, filters, flows, count);
export const focusSearch = () => search.focus();

/** The arrows go through the search box and its matches, and Enter in the box opens the first. @param {any} event */
function onKey(event) {
  const stops = [search, .../** @type {NodeListOf<HTMLElement>} */ (flows.querySelectorAll(".flow > a"))];
  const [at, by] = [stops.indexOf(event.target), { ArrowDown: 1, ArrowUp: -1 }[String(event.key)]];
  if (at === 0 && event.key === "Enter") stops[1]?.click();
  if (at < 0 || !by) return;
  event.preventDefault();
  stops[at + by]?.focus();
}

/** @param {(string | null | undefined)[]} texts */
function hasSearchedWords(texts) {
  const text = texts.join("\n").toLowerCase();
  return search.value.toLowerCase().split(/\s+/).every((word) => text.includes(word));
}

/** @param {string} text */
const brief = (text) => (text.length > 110 ? `${text.slice(0, 110)}…` : text);

/** @param {Wire.FlowView} flow */
function isWanted(flow) {
  if (filter && toneOf(flow.status) !== filter) return false;
  if (!search.value) return true;
  const inSteps = (flow.steps ?? []).flatMap((step) => [step.title, step.reason, ...(step.entries ?? []).flatMap(({ text, source }) => [text, source])]);
  return hasSearchedWords([flow.name, flow.intent, flow.reason, ...inSteps]);
}

/** @param {string} href @param {string} status @param {string} words @param {string | false} current @param {number} [ms] */
const link = (href, status, words, current, ms) =>
  make("a", { href, id: `to ${href}`, "aria-current": current }, sign(status), make("span words", {}, words), make("span time", {}, duration(ms)));

function drawFilters() {
  const buttons = Object.entries(FILTERS).map(([tone, word]) => {
    const number = allFlows().filter((flow) => !tone || toneOf(flow.status) === tone).length;
    const click = () => {
      filter = tone;
      keepingFocus(drawSidebar);
    };
    return (number > 0 || tone === filter) && make("button", { type: "button", id: `filter ${word}`, "aria-pressed": String(tone === filter), click }, `${word} ${number}`);
  });
  filters.replaceChildren(...buttons.filter((button) => button !== false));
  filters.hidden = !allFlows().length && !filter;
}

/** What is drawn anew keeps its id. @param {() => void} draw @returns {boolean} whether the focus is still on something */
export function keepingFocus(draw) {
  const id = document.activeElement?.id;
  draw();
  if (id) document.getElementById(id)?.focus();
  return document.activeElement !== document.body;
}

export function drawSidebar() {
  const now = chosen();
  const { gate, crawl, diff } = state.run;
  const differences = diff?.differences?.map((each, index) =>
    hasSearchedWords([each.what, each.source]) && make("li flow", {}, link(linkTo(DIFF, String(index + 1)), each.kind, brief(each.what), each === now.difference && "page")));
  const pages = [
    diff && make("li", {}, link(linkTo(DIFF), diff.status, "The diff", now.page === DIFF && !now.difference && "page")),
    differences,
    gate && make("li", {}, link(linkTo(GATE), gate.status, "The gate", now.page === GATE && "page")),
    crawl && make("li", {}, link(linkTo(CRAWL), crawl.status, "The crawl", now.page === CRAWL && "page")),
    changedFlows().length > 1 && make("li", {}, link(linkTo(CHANGES), "changed", "What changed", now.page === CHANGES && "page")),
  ];
  const wanted = allFlows().filter(isWanted);
  const items = wanted.map((flow) => {
    const steps = flow === now.flow && flow.steps?.map((step) => make("li", {}, link(linkTo(flow.name, step.key), statusOf(flow, step), step.title, step === now.step && "step", step.ms)));
    return make("li flow", {}, link(linkTo(flow.name), flow.status, flow.name, flow === now.flow && "page", flow.ms), steps && make("ol", {}, steps));
  });
  drawFilters();
  flows.replaceChildren(...make("div", {}, pages, items).children);
  const current = /** @type {HTMLElement | null} */ (flows.querySelector("[aria-current=step]"));
  const below = (current?.getBoundingClientRect().bottom ?? 0) - flows.getBoundingClientRect().bottom;
  if (below > 0) flows.scrollTop += below + 60;
  count.textContent = wanted.length < allFlows().length ? `${wanted.length || "None"} of ${allFlows().length} flows ${wanted.length === 1 ? "matches" : "match"}.` : "";
}
