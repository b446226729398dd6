// Small pieces that several views use.

import { make } from "../dom/make.js";

/** @type {Record<string, [string, string, string]>} Each status's tone, sign and word. */
const STATUSES = {
  ok: ["good", "✓", "passed"], pass: ["good", "✓", "passed"], yes: ["good", "✓", "yes"],
  error: ["bad", "✕", "failed"], fail: ["bad", "✕", "failed"], no: ["bad", "✕", "no"], drift: ["bad", "✕", "drifted"],
  same: ["good", "✓", "same"], different: ["moved", "±", "different"], broken: ["bad", "✕", "broken"],
  crash: ["bad", "✕", "crash"], lost: ["bad", "✕", "data lost"], stopped: ["moved", "–", "stopped"], new: ["moved", "+", "new"], fixed: ["good", "✓", "fixed"],
  changed: ["moved", "±", "changed"], unknown: ["doubt", "?", "unknown"], unverifiable: ["doubt", "?", "unknown"],
  done: ["plain", "•", "no check"], skipped: ["plain", "–", "not reached"], waiting: ["plain", "•", "waiting"],
};

/** @param {string} status */
export const toneOf = (status) => STATUSES[status]?.[0] ?? "plain";

/** @param {string} status */
export const badge = (status) => make(`span badge ${toneOf(status)}`, {}, STATUSES[status]?.[2] ?? status);

/** @param {string} status */
export const sign = (status) => make(`span sign ${toneOf(status)}`, { role: "img", "aria-label": STATUSES[status]?.[2] ?? status }, STATUSES[status]?.[1]);

/** @param {number | null | undefined} ms */
export const duration = (ms) => (!ms ? "" : ms >= 1000 ? `${(ms / 1000).toFixed(1)} s` : ms < 1 ? "<1 ms" : `${Math.round(ms)} ms`);

/** @param {string} text */
export const sentence = (text) => text.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());

/** What follows the first line is a program's output, such as a traceback. @param {string} text */
function withOutput(text) {
  const [first, ...rest] = text.trim().split("\n");
  return [sentence(first), rest.length > 0 && make("samp output", {}, rest.join("\n"))];
}

/** @param {string} text */
export const lead = (text) => make("p lead", {}, withOutput(text));

/** @param {string[] | undefined} lines */
export const list = (lines) => Boolean(lines?.length) && make("ul", {}, lines?.map((line) => make("li", {}, withOutput(line))));

/** @param {string} text a command, for the person to run */
export function command(text) {
  const code = make("code", {}, text);
  const button = make("button", { type: "button", "aria-live": "polite", click: copy }, "Copy");
  async function copy() {
    getSelection()?.selectAllChildren(code);
    button.textContent = await navigator.clipboard?.writeText(text).then(() => "Copied", () => "") || "Selected";
  }
  return make("span command", {}, code, button);
}

/** Words in which `…` marks code. @param {string} text */
export const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? make("code", {}, part) : part));
