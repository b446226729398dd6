// Which component and which line of source made an element.

import { guarded } from "../core/patch.js";
import { serialize } from "../core/serialize.js";
import { attached } from "../dom/nodes.js";
import { plain } from "../dom/plain.js";
import { parentOf } from "../dom/tree.js";
import { react } from "./react.js";
import { svelte } from "./svelte.js";
import { vue } from "./vue.js";

const { guard } = guarded("adapters");

const STAMP = "data-reticle-source";
/** @type {Adapter[]} */
let adapters = [react, vue, svelte];

/** @param {Adapter} adapter it is asked before those that were there */
export function registerAdapter(adapter) {
  adapters = [adapter, ...adapters.filter(({ name }) => name !== adapter.name)];
}

/** @template T @param {(adapter: Adapter) => T} question */
function firstAnswer(question) {
  for (const adapter of adapters) {
    const answer = guard(() => question(adapter));
    if (answer) return answer;
  }
  return undefined;
}

/** @param {Element | null} element */
const ownOrigin = (element) => firstAnswer((adapter) => {
  const origin = element && adapter.identify(element);
  return origin && { ...origin, adapter: adapter.name };
});

/** @param {Element} element @returns {Source | undefined} */
function stampOf(element) {
  const [, file, line, column] = /^(.+?):(\d+)(?::(\d+))?$/.exec(plain(element).getAttribute(STAMP) ?? "") ?? [];
  return file ? { file, line: Number(line), column: column ? Number(column) : undefined } : undefined;
}

/** @param {Element | null} element @returns {Promise<Wire.Origin>} */
async function originOf(element) {
  /** @type {Wire.Origin | undefined} */
  let innermost;
  for (; element; element = parentOf(element)) {
    const origin = ownOrigin(element);
    innermost ??= origin ? { adapter: origin.adapter, componentStack: origin.componentStack } : undefined;
    const source = stampOf(element) ?? origin?.source ?? (await origin?.findSource?.());
    if (source) return { componentStack: [], ...innermost, source };
  }
  return { componentStack: [], ...innermost };
}

/** @param {{ids: number[]}} request */
export const identify = ({ ids }) => Promise.all(ids.map((id) => originOf(attached(id))));

/** The outermost elements of a component, or without one, all that know their source. @param {Element[]} elements @param {string | null | undefined} component */
export function withOrigin(elements, component) {
  if (!component) return elements.filter((element) => plain(element).hasAttribute(STAMP) || ownOrigin(element));
  const depth = (/** @type {Element | null} */ element) => ownOrigin(element)?.componentStack.filter((name) => name === component).length ?? 0;
  return elements.filter((element) => depth(element) > depth(parentOf(element)));
}

/** @param {{id: number}} request */
export function readComponent({ id }) {
  const state = firstAnswer((adapter) => adapter.readState?.(attached(id)));
  return state ? /** @type {object} */ (serialize({ ok: true, ...state }).value) : { ok: false, reason: "component-state-unavailable" };
}
