// Raw facts about elements, flat and in bulk. The layout of a row is read by reticle_probe/dom.py.

import { idOf } from "./nodes.js";
import { childrenOf, focusedElement, isElement, isIgnored, offsetOf, parentOf, styleOf } from "./tree.js";

const FLAGS = { unrendered: 1, invisible: 2, transparent: 4, block: 8, clips: 16, inView: 32, focused: 64, disabled: 128, checked: 256, mixed: 512, editable: 1024, modal: 2048, contents: 4096, pointer: 8192, offPage: 16384, fixed: 32768, absolute: 65536, positioned: 131072, inkless: 262144 };
const NO_CONTENT = new Set(["script", "style", "template", "noscript", "head", "textarea"]);
const UNBOXED = new Set(["option", "optgroup", "area"]);
const EMPTY_PATH = /^(inset\((50|100)%\)|circle\(0(px|%)[ )])/;
const NO_COLOUR = /^rgba\(.*, 0\)$/;
const MAX_ATTRIBUTE = 2000;
const MAX_TEXT = 100000;

/** @param {any} element @param {string} attribute @returns {Element[]} */
export function referencedBy(element, attribute) {
  const ids = element.getAttribute(attribute)?.split(/\s+/).filter(Boolean) ?? [];
  const root = element.getRootNode();
  const found = ids.map((/** @type {string} */ id) => root.getElementById?.(id)).filter(Boolean);
  return found.length || attribute !== "aria-labelledby" ? found : [...(element.ariaLabelledByElements ?? [])];
}

/** @param {Element} element @param {string} pseudo */
function generated(element, pseudo) {
  const style = styleOf(element, pseudo);
  if (["none", "normal", ""].includes(style.content) || style.display === "none" || style.visibility !== "visible") return undefined;
  return [style.content, style.display, style.counterSet, style.counterReset, style.counterIncrement];
}

/** Whether its own text leaves no mark. @param {Element} element @param {CSSStyleDeclaration} style */
function isInkless(element, style) {
  if (style.fontSize === "0px") return true;
  if (!NO_COLOUR.test(style.color) || "ownerSVGElement" in element) return false;
  for (let node = /** @type {Element | null} */ (element); node; node = parentOf(node)) {
    if (styleOf(node).backgroundClip.includes("text")) return false;
  }
  return style.textShadow === "none" && style.webkitTextStrokeWidth === "0px" && NO_COLOUR.test(style.webkitTextFillColor);
}

/** Collects rows. An element comes with its ancestors and whatever can name it. */
export class Facts {
  /** @type {Map<Element, any[]>} */
  rows = new Map();
  /** @type {Set<Element>} */
  whole = new Set();
  focused = focusedElement();

  /** @param {any} element @param {CSSStyleDeclaration} style @param {DOMRect} box */
  flagsOf(element, style, box) {
    const { display } = style;
    const view = element.ownerDocument.defaultView;
    const offset = offsetOf(element.ownerDocument);
    const [x, y] = [box.x + offset.x, box.y + offset.y];
    const positioned = style.position === "absolute" || style.position === "fixed";
    const facts = {
      unrendered: display === "none" || (display !== "contents" && !UNBOXED.has(element.localName) && !element.checkVisibility()),
      invisible: style.visibility !== "visible",
      transparent: style.opacity === "0" || EMPTY_PATH.test(style.clipPath) || (!(box.width * box.height) && element.offsetWidth * element.offsetHeight > 0),
      inkless: isInkless(element, style),
      block: display !== "inline" && display !== "contents",
      clips: (display !== "inline" && style.overflow !== "visible") || (positioned && style.clip !== "auto"),
      inView: x < innerWidth && y < innerHeight && x + box.width > 0 && y + box.height > 0,
      focused: element === this.focused,
      disabled: element.matches(":disabled"),
      checked: element.checked === true || element.selected === true,
      mixed: element.indeterminate === true,
      editable: element.isContentEditable,
      modal: element.localName === "dialog" && element.matches(":modal"),
      contents: display === "contents",
      pointer: style.cursor === "pointer",
      fixed: style.position === "fixed",
      absolute: style.position === "absolute",
      positioned: style.position !== "static" || style.transform !== "none",
      offPage:
        positioned && box.width > 0 && box.height > 0 &&
        (style.position === "fixed"
          ? box.right <= 0 || box.bottom <= 0 || box.left >= view.innerWidth || box.top >= view.innerHeight
          : element.offsetLeft + box.width < -500 || element.offsetTop + box.height < -500),
    };
    let flags = 0;
    for (const name in FLAGS) if (facts[/** @type {keyof typeof FLAGS} */ (name)]) flags |= FLAGS[/** @type {keyof typeof FLAGS} */ (name)];
    return flags;
  }

  /** The element alone, without its children. @param {any} element @returns {any[]} */
  add(element) {
    const known = this.rows.get(element);
    if (known) return known;
    const parent = parentOf(element);
    if (parent) this.add(parent);
    if (this.rows.has(element)) return this.add(element); // An ancestor is named by it.
    const style = styleOf(element);
    const box = element.getBoundingClientRect();
    /** @type {Record<string, string>} */
    const attrs = {};
    for (const { name, value } of element.attributes) if (name !== "style" && name !== "d") attrs[name] = value.slice(0, MAX_ATTRIBUTE);
    /** @type {Record<string, unknown>} */
    const more = {};
    const row = [idOf(element), parent && idOf(parent), element.localName, attrs, this.flagsOf(element, style, box), Math.ceil(box.width), Math.ceil(box.height), null, more];
    this.rows.set(element, row);
    if (element.matches("input, textarea, select, option, progress, meter")) more.value = String(element.value).slice(0, MAX_TEXT);
    if (element.form && element.matches("input, button, select, textarea")) more.form = this.add(element.form)[0];
    if (element.localName === "th") more.besideCells = Boolean(element.parentElement?.querySelector(":scope > td:not(:empty)"));
    if (style.textTransform !== "none") more.transform = style.textTransform;
    const related = { labels: [...(element.labels ?? [])], labelledby: referencedBy(element, "aria-labelledby"), owns: referencedBy(element, "aria-owns") };
    for (const [relation, others] of Object.entries(related)) {
      if (others.length) more[relation] = others.map((other) => this.addWhole(other)[0]);
    }
    return row;
  }

  /**
   * The element with its children.
   * @param {Element} element
   * @param {(child: Element) => "whole" | "some" | "none"} choose `some` applies the same choice further down
   */
  addWith(element, choose) {
    const row = this.add(element);
    if (this.whole.has(element)) return row;
    if (choose === everything) this.whole.add(element);
    if (!(row[4] & FLAGS.unrendered)) Object.assign(row[8], { before: generated(element, "::before"), after: generated(element, "::after") });
    /** @type {(string | number)[]} */
    const children = [];
    const folded = element.localName === "details" && !element.hasAttribute("open");
    for (const child of NO_CONTENT.has(element.localName) ? [] : childrenOf(element)) {
      if (child.nodeType === Node.TEXT_NODE && !folded) children.push(/** @type {Text} */ (child).data.slice(0, MAX_TEXT));
      if (!isElement(child) || isIgnored(child)) continue;
      const choice = choose(child);
      if (choice !== "none") children.push(this.addWith(child, choice === "whole" ? everything : choose)[0]);
    }
    if (choose !== everything) row[8].childCount = element.childElementCount;
    if (choose === everything || !this.whole.has(element)) row[7] = children;
    return row;
  }

  /** @param {Element} element */
  addWhole(element) {
    return this.addWith(element, everything);
  }

  list() {
    return [...this.rows.values()];
  }
}

/** @returns {"whole"} */
const everything = () => "whole";
