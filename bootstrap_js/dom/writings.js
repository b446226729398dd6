// Where each text and value is on screen, so that a picture can leave out the secret ones.

import { idOf } from "./nodes.js";
import { plain } from "./plain.js";
import { isElement, offsetOf, styleOf, walk } from "./tree.js";

/** @returns {Wire.Writings} */
export function writings() {
  /** @type {Wire.Writing[]} */
  const items = [];
  /** @param {Element | Range} drawn @param {Document} page @param {string} text @param {number} [field] */
  function add(drawn, page, text, field) {
    const offset = offsetOf(page);
    const { x, y, width, height } = drawn.getBoundingClientRect();
    if (width && height) items.push({ x: x + offset.x, y: y + offset.y, width, height, text, field });
  }
  const root = document.documentElement;
  walk(root, (/** @type {any} */ node) => {
    if (plain(node).nodeType === Node.TEXT_NODE && node.data.trim()) {
      const range = node.ownerDocument.createRange();
      range.selectNode(node);
      add(range, node.ownerDocument, node.data);
    }
    if (!isElement(node)) return false;
    const field = /** @type {HTMLInputElement} */ (node);
    const isTyped = field.localName === "textarea" || (field.localName === "input" && !/^(password|checkbox|radio)$/.test(field.type));
    const value = isTyped ? field.value : field.contentEditable === "true" && field.innerText;
    if (value) add(field, field.ownerDocument, value, idOf(field));
    return styleOf(node).display !== "none";
  });
  const leftmost = styleOf(document.body ?? root).direction === "rtl" ? root.clientWidth - root.scrollWidth : 0;
  return { items, scroll: { x: scrollX - leftmost, y: scrollY } };
}
