// Text among a form's fields that has a colour of its own. The probe says which colours tell of an error.

import { plain } from "./plain.js";
import { isElement, isIgnored, isShown, styleOf, walk } from "./tree.js";

const FIELDS = "input:not([type=hidden], [type=submit], [type=button]), select, textarea";
const NOT_MESSAGES = "a, button, [role=button], select, textarea, script, style, svg, table";
const MAX_FIELDS = 100;
const MAX_WRAPPERS = 4;
const MAX_GROUP_ELEMENTS = 30;
const MAX_NODES = 1500;

/** @typedef {{node: Node, colour: string, field: Element | null}} Tint */

/** The widest small box that holds this field and no other. @param {Element} field */
function groupOf(field) {
  let group = field;
  for (let depth = 0; depth < MAX_WRAPPERS; depth++) {
    const outer = plain(group).parentElement;
    if (!outer || plain(outer).getElementsByTagName("*").item(MAX_GROUP_ELEMENTS) || plain(outer).querySelectorAll(FIELDS).length > 1) break;
    group = outer;
    if (plain(group).localName === "form") break;
  }
  return group;
}

/** It can only over-select: colours outside sRGB all pass. @param {string} colour */
function mayBeRed(colour) {
  const [red, green, blue] = (colour.match(/[\d.]+/g) ?? []).map(Number);
  return !colour.startsWith("rgb") || red > Math.max(green, blue);
}

/** Beside a field first, then in the rest of its form. @returns {Tint[]} */
export function tints() {
  const fields = [...document.querySelectorAll(FIELDS)].slice(0, MAX_FIELDS);
  if (!fields.length || !document.body) return [];
  /** @type {Map<Element, Element | null>} */
  const regions = new Map(fields.map((field) => [groupOf(field), field]));
  for (const form of fields.map((field) => field.closest("form"))) if (form && !regions.has(form)) regions.set(form, null);
  const usual = styleOf(document.body).color;
  /** @type {Tint[]} */
  const found = [];
  let nodes = 0;
  for (const [region, field] of regions) {
    walk(region, (node) => {
      if (nodes++ > MAX_NODES) return false;
      if (isElement(node)) return node === region || !(regions.has(node) || plain(node).matches(NOT_MESSAGES));
      const parent = plain(node).parentElement;
      // Some kits turn the label red too, and it is not the message.
      if (node.nodeType !== Node.TEXT_NODE || !node.nodeValue?.trim() || !parent || plain(parent).localName === "label") return false;
      const colour = styleOf(parent).color;
      if (colour !== usual && mayBeRed(colour) && isShown(parent) && !isIgnored(parent)) found.push({ node, colour, field });
      return false;
    });
  }
  return found;
}
