// A small, cheap description of an element, to go with an event.

import { idOf } from "./nodes.js";
import { plain } from "./plain.js";
import { heldSecret } from "./secrets.js";
import { isElement, isShown, styleOf, walk } from "./tree.js";

const MAX_CHARS = 200;
const MAX_NODES = 60;
const NOT_TEXT = new Set(["script", "style", "template", "noscript", "textarea"]);
const ATTRIBUTES = ["role", "type", "href", "id", "name", "alt", "title", "autocomplete", "aria-label", "data-testid", "placeholder"];

/** @param {Node} root @param {boolean} shownOnly */
export function shortText(root, shownOnly) {
  if (!isElement(root) && NOT_TEXT.has(root.parentElement?.localName ?? "")) return "";
  let text = "";
  let nodes = 0;
  walk(root, (node) => {
    if (text.length >= MAX_CHARS || nodes++ > MAX_NODES) return false;
    if (plain(node).nodeType === Node.TEXT_NODE) text += node.nodeValue?.slice(0, 4 * MAX_CHARS).replace(/\s+/g, " ");
    if (!isElement(node) || NOT_TEXT.has(plain(node).localName) || (shownOnly && !isShown(node))) return false;
    if (shownOnly && styleOf(node).display !== "inline") text += " ";
    return true;
  });
  return text;
}

/** @param {Element} element @param {boolean} shownOnly whether to leave out hidden text @returns {Wire.Brief} */
export function brief(element, shownOnly = false) {
  const attrs = Object.fromEntries(ATTRIBUTES.filter((name) => plain(element).hasAttribute(name)).map((name) => [name, String(plain(element).getAttribute(name)).slice(0, MAX_CHARS)]));
  if (element.localName === "input" && heldSecret(element)) attrs.type = "password";
  // A label may say that a field holds a secret, and a brief has no other elements.
  const label = /** @type {HTMLInputElement} */ (plain(element)).labels?.[0];
  if (label) attrs.label = shortText(label, false);
  return { id: idOf(element), tag: plain(element).localName, attrs, text: shortText(element, shownOnly), shown: shownOnly };
}
