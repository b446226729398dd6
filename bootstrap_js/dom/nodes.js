// Numbers for elements, by which the probe names them. A number is never given twice.

import { plain } from "./plain.js";

/** @type {WeakMap<Element, number>} */
const ids = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const elements = new Map();
const collected = new FinalizationRegistry((/** @type {number} */ id) => elements.delete(id));
let count = 0;

/** @param {Element} element */
export function idOf(element) {
  let id = ids.get(element);
  if (!id) {
    id = ++count;
    ids.set(element, id);
    elements.set(id, new WeakRef(element));
    collected.register(element, id);
  }
  return id;
}

/** @param {number} id @returns {any} the element, or undefined if it has left the page */
export function attached(id) {
  const element = elements.get(id)?.deref();
  return element && plain(element).isConnected && plain(element).ownerDocument.defaultView ? element : undefined;
}
