// Which component and which line of source made an element.

import { guard } from "../core/emit.js";
import { serialize } from "../core/serialize.js";
import { attached } from "../dom/nodes.js";
import { parentOf } from "../dom/tree.js";
import { react } from "./react.js";
import { svelte } from "./svelte.js";
import { vue } from "./vue.js";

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
    const answer = guard(`adapter ${adapter.name}`, () => question(adapter));
    if (answer) return answer;
  }
  return undefined;
}

/** @param {Element | null} element */
const ownOrigin = (element) => (element ? firstAnswer((adapter) => adapter.identify(element)) : undefined);

/** @param {Element} element @returns {Source | undefined} */
function stampOf(element) {
  const [, file, line, column] = /^(.+?):(\d+)(?::(\d+))?$/.exec(element.getAttribute(STAMP) ?? "") ?? [];
  return file ? { file, line: Number(line), column: column ? Number(column) : undefined } : undefined;
}

/** @param {Element | null} element */
async function originOf(element) {
  /** @type {string[] | undefined} */
  let componentStack;
  for (; element; element = parentOf(element)) {
    const origin = ownOrigin(element);
    componentStack ??= origin?.componentStack;
    const source = stampOf(element) ?? origin?.source ?? (await origin?.findSource?.());
    if (source) return { componentStack: componentStack ?? [], source };
  }
  return { componentStack: componentStack ?? [] };
}

/** @param {{ids: number[]}} request */
export const identify = ({ ids }) => Promise.all(ids.map((id) => originOf(attached(id))));

/** The outermost elements of a component, or without one, all that know their source. @param {Element[]} elements @param {string | null | undefined} component */
export function withOrigin(elements, component) {
  if (!component) return elements.filter((element) => element.hasAttribute(STAMP) || ownOrigin(element));
  const depth = (/** @type {Element | null} */ element) => ownOrigin(element)?.componentStack.filter((name) => name === component).length ?? 0;
  return elements.filter((element) => depth(element) > depth(parentOf(element)));
}

/** @param {{id: number}} request */
export function readComponent({ id }) {
  const state = firstAnswer((adapter) => adapter.readState?.(attached(id)));
  return state ? serialize({ ok: true, ...state }).value : { ok: false, reason: "component-state-unavailable" };
}
