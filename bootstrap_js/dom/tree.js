// The page as it is rendered: through open shadow roots, slots and same-origin frames.

import { plain } from "./plain.js";

const MAX_FRAME_DEPTH = 3;
let ignored = "";

/** @param {string[]} selectors */
export function setIgnoreSelectors(selectors) {
  const joined = selectors.join(",");
  if (joined) document.createDocumentFragment().querySelector(joined); // Throws now, at the caller, if malformed.
  ignored = joined;
}

/** @param {Node} node @returns {node is Element} */
export const isElement = (node) => plain(node).nodeType === Node.ELEMENT_NODE;

export const RECORDER_BAR = "reticle-recorder";

/** It is ours, and no part of the page. @param {Node} node */
export const isRecorderBar = (node) => plain(/** @type {Element} */ (node)).localName === RECORDER_BAR;

/** @param {Node} node */
export const isIgnored = (node) => isRecorderBar(node) || Boolean(ignored && plain(isElement(node) ? node : node.parentElement)?.closest(ignored));

/** @param {Element} element */
export const isFrame = (element) => plain(element).localName === "iframe" || plain(element).localName === "frame";

/** @param {Element} frame @returns {Document | null} null if it is foreign or nested too deep */
export function documentIn(frame) {
  let depth = 1;
  for (let view = frame.ownerDocument.defaultView; view?.frameElement; view = /** @type {Scope} */ (view.parent)) depth++;
  return depth > MAX_FRAME_DEPTH ? null : /** @type {HTMLIFrameElement} */ (frame).contentDocument;
}

/** @param {Element} element @returns {Iterable<Node>} */
export function childrenOf(element) {
  const { shadowRoot } = plain(element);
  if (shadowRoot) return shadowRoot.childNodes;
  if (isFrame(element)) return [documentIn(element)?.documentElement].filter((root) => !!root);
  const assigned = plain(element).localName === "slot" ? /** @type {HTMLSlotElement} */ (element).assignedNodes?.() : null;
  return assigned?.length ? assigned : plain(element).childNodes;
}

/** @param {Element | Text} node @returns {Element | null} */
export function parentOf(node) {
  const parent = /** @type {any} */ (plain(node).assignedSlot ?? plain(node).parentNode);
  if (!parent || isElement(parent)) return parent;
  return parent.host ?? (parent === document ? null : (parent.defaultView?.frameElement ?? null));
}

/** It, then its ancestors. @param {Element | null} element */
export function lineage(element) {
  const all = [];
  for (; element; element = parentOf(element)) all.push(element);
  return all;
}

/** @param {Element} ancestor @param {Element | null} element */
export function contains(ancestor, element) {
  while (element && element !== ancestor) element = parentOf(element);
  return element !== null;
}

/** @param {Node} node @param {(node: Node) => boolean} visit returns whether to go into the node */
export function walk(node, visit) {
  if (!isRecorderBar(node) && visit(node) && isElement(node)) for (const child of childrenOf(node)) walk(child, visit);
}

/** @param {ParentNode} root @returns {ParentNode[]} it, and every shadow root and frame document below */
export function allRoots(root) {
  const roots = [root];
  const enter = (/** @type {Element} */ element) => {
    const inner = plain(element).shadowRoot ?? (isFrame(element) ? documentIn(element) : null);
    if (inner && !isRecorderBar(element)) roots.push(inner);
  };
  if (isElement(root)) enter(root);
  for (const each of roots) {
    const elements = plain(each).querySelectorAll("*");
    for (let index = 0; index < elements.length; index++) enter(elements[index]);
  }
  return roots;
}

/** @param {ParentNode[]} roots @param {string} selector */
export const selectIn = (roots, selector) => roots.flatMap((root) => [...plain(root).querySelectorAll(selector)]).filter((element) => !isIgnored(element));

/** @param {Element} element @param {string} [pseudo] */
export const styleOf = (element, pseudo) => (plain(element).ownerDocument.defaultView ?? window).getComputedStyle(element, pseudo);

/** A quick look, for samples and prefilters; the probe decides what a person can see. @param {Element} element @returns {boolean} */
export function isShown(element) {
  if (plain(element).checkVisibility({ opacityProperty: true, visibilityProperty: true })) return true;
  const parent = parentOf(element);
  return parent !== null && styleOf(element).display === "contents" && isShown(parent);
}

/** @returns {Element | null} */
export function focusedElement() {
  let element = document.activeElement;
  for (;;) {
    const inner = element && (plain(element).shadowRoot ?? (isFrame(element) ? documentIn(element) : null))?.activeElement;
    if (!inner) return element?.localName === "body" && !(/** @type {HTMLElement} */ (element).isContentEditable) ? null : element;
    element = inner;
  }
}

/** Where a document's viewport begins within the top one. @param {Document} page @returns {{x: number, y: number}} */
export function offsetOf(page) {
  const frame = page === document ? null : page.defaultView?.frameElement;
  if (!frame) return { x: 0, y: 0 };
  const outer = offsetOf(frame.ownerDocument);
  const { left, top } = frame.getBoundingClientRect();
  const { paddingLeft, paddingTop } = styleOf(frame);
  return { x: outer.x + left + frame.clientLeft + parseFloat(paddingLeft), y: outer.y + top + frame.clientTop + parseFloat(paddingTop) };
}
