// Narrows a search before its facts cross to the probe. It may keep too much, never too little.

import { referencedBy } from "./facts.js";
import { plain } from "./plain.js";
import { childrenOf, contains, isElement, isIgnored, isShown, parentOf, walk } from "./tree.js";

const NOT_TEXT = new Set(["script", "style", "template", "noscript", "head", "textarea"]);
const NOT_ASCII = /\P{ASCII}/u;
const NAMING_ATTRIBUTES = ["aria-label", "alt", "title", "placeholder", "aria-placeholder", "label", "aria-valuetext", "aria-valuenow"];

/** Drops what the probe's own comparisons may ignore: case, spacing, direction marks and Unicode form. @param {string} text */
export const squash = (text) => (NOT_ASCII.test(text) ? text.toUpperCase().normalize("NFD") : text.toUpperCase()).replace(/[\s\u0085\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069]+/g, "");

/** @param {CSSRuleList} rules @param {string[]} selectors @param {boolean} nested */
function collectGenerating(rules, selectors, nested) {
  for (const rule of /** @type {Iterable<any>} */ (rules)) {
    const content = rule.style?.content;
    if (content && !/^(""|none|normal)$/.test(content)) {
      const selector = rule.selectorText?.replace(/(^|[\s,>+~])::?(before|after)/g, "$1*").replace(/::?(before|after)/g, "");
      selectors.push(nested || !selector || /::part|::slotted|:host|:scope/.test(selector) ? "*" : selector);
    }
    const inner = rule.styleSheet?.cssRules ?? rule.cssRules;
    if (inner?.length) collectGenerating(inner, selectors, nested || Boolean(rule.selectorText));
  }
}

/** @param {ParentNode[]} roots @returns {string} a selector for every element that may have CSS text */
function generatingSelector(roots) {
  /** @type {string[]} */
  const selectors = ["q"];
  for (const root of /** @type {any[]} */ (roots.map((each) => plain(each).getRootNode()))) {
    for (const sheet of [...root.styleSheets, ...root.adoptedStyleSheets]) {
      try {
        collectGenerating(sheet.cssRules, selectors, false);
      } catch {
        return "*"; // A sheet from another origin cannot be read.
      }
    }
  }
  return `:is(${selectors.join(",")})`;
}

/**
 * Keep the elements whose name could hold `hint`: its characters occur, in order, in what can name them.
 * @param {Element[]} elements @param {string} hint @param {ParentNode[]} roots
 */
export function withNameHint(elements, hint, roots) {
  const wanted = squash(hint);
  // A submit button without a value has a name that only the probe knows.
  const beyondUs = `${generatingSelector(roots)}, [aria-owns], input:is([type=submit i], [type=reset i], [type=image i])`;
  const wholeRoots = [...new Set(roots.map((root) => /** @type {Document} */ (plain(root).getRootNode())))];
  const unknowable = new Set(wholeRoots.flatMap((root) => [...root.querySelectorAll(beyondUs)]));
  const hasLabels = wholeRoots.some((root) => root.querySelector("label"));
  let found = 0;
  let unsure = false;
  /** @param {string | null} raw */
  function read(raw) {
    const text = raw ? squash(raw) : "";
    for (let at = text.indexOf(wanted[found]); found < wanted.length && at >= 0; at = text.indexOf(wanted[found], at + 1)) found++;
  }
  /** @param {any} node @param {number} hops */
  function visit(node, hops) {
    if (unsure || found >= wanted.length) return;
    if (!isElement(node)) return read(node.nodeValue);
    unsure = hops > 2 || unknowable.has(node);
    const hasAttributes = plain(node).hasAttributes();
    const field = /** @type {HTMLInputElement} */ (plain(node));
    if (hasAttributes && plain(node).hasAttribute("aria-labelledby")) for (const other of referencedBy(node, "aria-labelledby")) visit(other, hops + 1);
    if (hops === 0 && hasLabels) for (const label of field.labels ?? []) visit(label, hops + 1);
    if (hasAttributes) for (const name of NAMING_ATTRIBUTES) read(plain(node).getAttribute(name));
    if (field.value !== undefined) read(String(field.value));
    if (plain(node).firstElementChild || plain(node).shadowRoot || plain(node).localName === "slot") for (const child of childrenOf(node)) visit(child, hops);
    else read(plain(node).textContent);
  }
  return elements.filter((element) => {
    found = 0;
    unsure = false;
    visit(element, 0);
    return unsure || found >= wanted.length;
  });
}

/** @param {{text: string, parent: Element}[]} pieces @param {string} wanted @param {Set<Element>} holders */
function findIn(pieces, wanted, holders) {
  const all = pieces.map(({ text }) => text).join("");
  let index = 0;
  let start = 0;
  for (let at = all.indexOf(wanted); at >= 0; at = all.indexOf(wanted, at + 1)) {
    while (start + pieces[index].text.length <= at) start += pieces[index++].text.length;
    let holder = /** @type {Element | null} */ (pieces[index].parent);
    for (let last = index, end = start; end < at + wanted.length; end += pieces[last++].text.length) {
      while (holder && !contains(holder, pieces[last].parent)) holder = parentOf(holder);
    }
    if (holder) holders.add(holder);
  }
}

/** The smallest elements that hold `hint`, with or without their hidden text. @param {Element} root @param {string} hint */
export function withText(root, hint) {
  /** @type {{text: string, parent: Element}[]} */
  const pieces = [];
  walk(root, (node) => {
    const element = isElement(node) ? node : null;
    if (element && (NOT_TEXT.has(plain(element).localName) || isIgnored(element))) return false;
    const isButton = element?.localName === "input" && element.matches("[type=submit i], [type=button i], [type=reset i]");
    const raw = isButton ? element.getAttribute("value") : plain(node).nodeType === Node.TEXT_NODE && node.nodeValue;
    const text = raw && squash(raw);
    if (text) pieces.push({ text, parent: element ?? /** @type {Element} */ (parentOf(/** @type {Text} */ (node))) });
    return true;
  });
  /** @type {Set<Element>} */
  const holders = new Set();
  const wanted = squash(hint);
  if (!wanted) return [];
  findIn(pieces, wanted, holders);
  findIn(pieces.filter(({ parent }) => isShown(parent)), wanted, holders);
  return [...holders];
}
