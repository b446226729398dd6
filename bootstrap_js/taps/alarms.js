// Finds what may tell a person of a failure, once it is newly shown. The probe decides which really do.

import { emit } from "../core/emit.js";
import { plain } from "../dom/plain.js";
import { tints } from "../dom/tints.js";
import { isElement, isIgnored, isShown, walk } from "../dom/tree.js";

const MESSAGES = "[role=alert], [class*=error i], [class*=danger], [class*=negative], [class*=invalid-feedback], .flash, .alert, [data-type=error]";
const CONTROLS = "a, button, input, select, textarea, option, label, form, body, html";
const TRACEBACK = /Traceback \(most recent call last\)|Error: .*\n\s+at \S/;
const GARBAGE = /\bundefined\b|\bNaN\b|\[object Object\]/;
const NOT_PROSE = new Set(["script", "style", "template", "noscript", "textarea"]);
const MAX_CANDIDATES = 100;
const MAX_REPORTED = 8;
const MAX_TINTS = 30;
const MAX_NODES = 3000;
const MAX_CHARS = 4000;

/** @type {WeakMap<Node, string>} What each showed when it was last looked at. */
const known = new WeakMap();
/** @type {Set<string>} By their words, since a form that is swapped in has new nodes for its old hints. */
let knownTints = new Set();

/** @typedef {[Node, Omit<Wire.Alarm, "type">]} Candidate */

/** @param {Element} element */
const textOf = (element) => String(/** @type {HTMLElement} */ (element).innerText ?? "").slice(0, MAX_CHARS);

/** @param {Element | null | undefined} control */
function labelOf(control) {
  const label = /** @type {HTMLInputElement | undefined} */ (control)?.labels?.[0];
  return (label && textOf(label).trim().replace(/:$/, "")) || plain(control)?.getAttribute("aria-label") || plain(control)?.getAttribute("name");
}

/** @param {Element} field */
function promptOf(field) {
  const headings = [...document.querySelectorAll("h1, h2, h3")].filter((each) => !each.closest("body > header, nav"));
  const above = headings.findLast((each) => each.compareDocumentPosition(field) & Node.DOCUMENT_POSITION_FOLLOWING);
  return [above, field.closest("form")].map((each) => (each ? textOf(plain(each)) : "")).join("\n");
}

/** The only field beside a message. @param {Element} message */
function fieldNear(message) {
  const fields = plain(message.parentElement)?.querySelectorAll("input:not([type=hidden]), select, textarea");
  return fields?.length === 1 ? fields[0] : null;
}

/** @returns {Candidate[]} */
function messages() {
  /** @type {Map<Element, Omit<Wire.Alarm, "type">>} */
  const found = new Map();
  const candidates = [...document.querySelectorAll(MESSAGES)].slice(0, MAX_CANDIDATES);
  for (const element of candidates.filter((each) => !plain(each).matches(CONTROLS) && !plain(each).querySelector("input, select, textarea"))) {
    if (!isShown(element) || isIgnored(element)) continue;
    const classes = `${element.getAttribute("class") ?? ""} ${element.getAttribute("data-type") ?? ""}`;
    found.set(element, { kind: "alert", text: textOf(element), role: element.getAttribute("role"), classes, field: labelOf(fieldNear(element)) });
  }
  for (const control of [...document.querySelectorAll("[aria-invalid=true]")].slice(0, MAX_CANDIDATES)) {
    // A description lists its help first and its error last.
    const id = (plain(control).getAttribute("aria-errormessage") ?? plain(control).getAttribute("aria-describedby") ?? "").split(" ").at(-1);
    const message = id ? document.getElementById(id) : null;
    if (message && isShown(message) && !String(id).endsWith("helptext")) found.set(message, { kind: "field", text: textOf(message), field: labelOf(control) });
  }
  const [password, another] = document.querySelectorAll("input[type=password]");
  if (password && !another && password.getAttribute("autocomplete") !== "new-password" && isShown(password)) found.set(password, { kind: "password", text: labelOf(password) ?? "password", prompt: promptOf(password) });
  return [...found];
}

/** @param {Node[]} roots @returns {Candidate[]} */
function oddTexts(roots) {
  /** @type {Candidate[]} */
  const found = [];
  let nodes = 0;
  for (const root of roots) {
    walk(root, (node) => {
      if (nodes++ > MAX_NODES) return false;
      if (isElement(node)) return !NOT_PROSE.has(node.localName);
      const [text, parent] = [node.nodeValue ?? "", node.parentElement];
      const kind = TRACEBACK.test(text) ? "traceback" : GARBAGE.test(text) ? "garbage" : null;
      if (!kind || !parent || NOT_PROSE.has(parent.localName) || !isShown(parent) || isIgnored(parent)) return false;
      if (kind === "traceback") found.push([node, { kind, text: textOf(plain(parent).closest("pre") ?? parent) }]);
      else if (!plain(parent).closest("pre, code")) found.push([node, { kind, text: text.slice(0, MAX_CHARS) }]);
      return false;
    });
  }
  return found;
}

/** A counter that moves stays the same hint. @param {import("../dom/tints.js").Tint} tint */
const keyOf = ({ node, colour }) => `${colour} ${node.nodeValue?.trim().replace(/\d+/g, "0")}`;

function reportTints() {
  for (const tint of tints().filter((each) => !knownTints.has(keyOf(each))).slice(0, MAX_TINTS)) {
    knownTints.add(keyOf(tint));
    emit("page.alarm", { kind: "red", text: String(tint.node.nodeValue).slice(0, MAX_CHARS), colour: tint.colour, field: labelOf(tint.field) });
  }
}

/** What is shown before an action is no news after it. */
export function rememberAlarms() {
  for (const [node, { text }] of messages()) known.set(node, text);
  knownTints = new Set(tints().map(keyOf));
}

/** @param {Node[]} changed where to look for odd texts */
export function reportAlarms(changed) {
  const news = [...messages(), ...oddTexts(changed)].filter(([node, { text }]) => text && known.get(node) !== text);
  for (const [node, alarm] of news) known.set(node, alarm.text);
  for (const [, alarm] of news.slice(0, MAX_REPORTED)) emit("page.alarm", alarm);
  reportTints();
}
