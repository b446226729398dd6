// What a crawl found, and how far it came.

import { make } from "../dom/make.js";
import { badge, lead } from "./parts.js";
import { source } from "./source.js";

/** @param {Wire.CrashView} crash */
const crashView = ({ because, url, source: place, steps = [] }) =>
  make("div cause bad", {}, lead(because), make("p soft", {}, "At ", make("code", {}, url)), source(place), make("ol steps", {}, steps.map((step) => make("li", {}, step))));

/** @param {Wire.CrawlView} crawl */
export const crawlPage = ({ status, summary, notes = [], crashes = [], sections = [] }) => [
  make("div title", {}, badge(status), make("h2", { tabindex: -1 }, "The crawl")),
  make("p lead", {}, summary),
  make("p", {}, notes.join(" ")),
  crashes.map(crashView),
  sections.map(([title, lines]) => make("section", {}, make("h3 minor", {}, title), make("ul", {}, lines.map((line) => make("li", {}, line))))),
];
