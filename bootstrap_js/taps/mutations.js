// DOM changes, one bounded event for each batch.

import { actedLately } from "../core/acting.js";
import { current, isLongLoop, isOfAction, newest, tag } from "../core/cause.js";
import { emit } from "../core/emit.js";
import { now } from "../core/natives.js";
import { guarded } from "../core/patch.js";
import { brief, shortText } from "../dom/brief.js";
import { plain } from "../dom/plain.js";
import { isElement, isIgnored, isRecorderBar, isShown, parentOf, walk } from "../dom/tree.js";
import { rememberAlarms, reportAlarms } from "./alarms.js";
import { followLoads } from "./resources.js";

const { guard, listen } = guarded("mutations");

const SAMPLES = 10;
const LOOP_SAMPLES = 2;
const MAX_INSPECTED = 200;
const MAX_HIDDEN_SEARCH = 5000;
/** An animation begins within a frame or two of the change that starts it, unless it has a delay. */
const RECENT_MS = 250;
const RECENT_FOR_ACTION_MS = 1000;
const OPTIONS = { subtree: true, childList: true, characterData: true, characterDataOldValue: true, attributes: true, attributeOldValue: true };

/** @type {WeakMap<Node, {cause: Cause, at: number}>} */
const changes = new WeakMap();
/** @type {Element[]} What was hidden when the last action began. */
let hidden = [];
/** @type {Set<(element: Element) => void>} */
export const insertionListeners = new Set();

/** @param {Element} element @returns {Cause | undefined} of a recent change to it or an ancestor */
export function lastChangeTo(element) {
  for (let node = /** @type {Element | null} */ (element); node; node = parentOf(node)) {
    const change = changes.get(node);
    const isOwn = change?.cause.origin === newest() && isOfAction(change.cause);
    if (change && now() - change.at < (isOwn ? RECENT_FOR_ACTION_MS : RECENT_MS)) return change.cause;
  }
  return undefined;
}

export function rememberHidden() {
  hidden = [];
  let seen = 0;
  if (!document.body) return;
  rememberAlarms();
  walk(document.body, (node) => {
    if (!isElement(node) || ++seen > MAX_HIDDEN_SEARCH) return false;
    if (isShown(node)) return true;
    if (!["script", "style", "template", "option"].includes(node.localName)) hidden.push(node);
    return false;
  });
}

export function reportShown() {
  const shown = hidden.filter(isShown);
  hidden = hidden.filter((element) => !shown.includes(element));
  for (const element of shown.slice(0, SAMPLES)) emit("visible.shown", () => ({ node: brief(element, true) }));
}

/** @param {MutationRecord[]} records @param {boolean} closely whether to ask what is visible, which costs a style pass @param {number} room for samples of each kind */
function summarize(records, closely, room) {
  /** @type {Pick<Wire.Mutations, "added" | "removed" | "attrs" | "texts">} */
  const samples = { added: [], removed: [], attrs: [], texts: [] };
  const totals = { added: 0, removed: 0, attrs: 0, texts: 0 };
  /** @template {keyof typeof samples} K @param {K} kind @param {() => (typeof samples)[K][number]} describe */
  const note = (kind, describe) => totals[kind]++ < room && /** @type {unknown[]} */ (samples[kind]).push(describe());
  /** @param {Node} text @param {Element} parent @param {string | null | undefined} old */
  const noteText = (text, parent, old) =>
    note("texts", () => ({ node: brief(parent), text: shortText(text, false), shown: closely && isShown(parent), old: old?.slice(0, 200) }));
  for (const record of records) {
    const target = /** @type {Element} */ (record.target);
    if (record.type === "attributes") {
      const name = /** @type {string} */ (record.attributeName);
      note("attrs", () => ({ node: brief(target), attr: name, value: plain(target).getAttribute(name)?.slice(0, 500), old: record.oldValue?.slice(0, 500) }));
    } else if (record.type === "characterData") {
      if (target.parentElement) noteText(target, target.parentElement, record.oldValue);
    } else {
      for (const node of record.addedNodes) {
        if (isElement(node)) note("added", () => brief(node, closely));
        else if (plain(node).nodeType === Node.TEXT_NODE && isElement(target)) noteText(node, target, record.removedNodes[0]?.nodeValue);
      }
      for (const node of record.removedNodes) if (isElement(node)) note("removed", () => brief(node));
    }
  }
  return { count: records.length, addedCount: totals.added, removedCount: totals.removed, ...samples };
}

/** @param {MutationRecord} record */
const isRealChange = ({ type, target, attributeName, oldValue, addedNodes, removedNodes }) =>
  !isIgnored(target) &&
  !isRecorderBar(addedNodes[0] ?? removedNodes[0] ?? target) &&
  (type !== "attributes" || plain(/** @type {Element} */ (target)).getAttribute(/** @type {string} */ (attributeName)) !== oldValue);

/** @param {MutationRecord[]} all */
function onMutations(all) {
  const records = all.filter(isRealChange);
  if (!records.length) return;
  const cause = current();
  const change = { cause, at: now() };
  let inspected = 0;
  for (const { type, target, addedNodes, attributeName } of records.slice(0, MAX_INSPECTED)) {
    if (type === "attributes") changes.set(target, change);
    if (attributeName === "src") followLoads(/** @type {Element} */ (target), cause);
    for (const node of addedNodes) {
      if (!isElement(node) || inspected++ > MAX_INSPECTED) continue;
      changes.set(node, change);
      followLoads(node, cause);
      for (const listener of insertionListeners) listener(node);
    }
  }
  const closely = actedLately() && cause.origin === newest() && !isLongLoop(cause);
  emit("dom.batch", () => summarize(records, closely, isLongLoop(cause) ? LOOP_SAMPLES : SAMPLES), cause);
  if (!closely) return;
  reportShown();
  reportAlarms(records.slice(0, MAX_INSPECTED).flatMap(({ type, target, addedNodes }) => (type === "characterData" ? [target] : [...addedNodes])));
}

const observer = new MutationObserver((records) => void guard(() => onMutations(records)));

/** @param {Document | ShadowRoot} root */
export function tapMutations(root) {
  // These come in a later task than the change of `open` that they tell of.
  for (const type of ["close", "toggle"]) {
    listen(root, type, (event) => {
      const cause = isElement(event.target) && lastChangeTo(event.target);
      if (cause) tag(event, cause);
    });
  }
  const start = () => observer.observe(root, OPTIONS);
  // The parser's own insertions are the page, not a change to it.
  if ("readyState" in root && root.readyState === "loading") root.addEventListener("readystatechange", start, { once: true });
  else start();
}
