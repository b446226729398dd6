// Builds our own elements. A text is only ever a text node.

/** @typedef {Node | string | number | false | null | undefined | Child[]} Child */

/** @param {string} spec a tag and its classes, as in "span badge yes" @param {Record<string, any>} [attributes] a function listens @param {Child[]} children */
export function make(spec, attributes = {}, ...children) {
  const [tag, ...classes] = spec.split(" ");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value || value === 0) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(.../** @type {any[]} */ (children).flat(9).filter(Boolean));
  return element;
}
