// Raw facts about elements, flat and in bulk. The probe says what they mean.

import { idOf } from "./nodes.js";
import { plain } from "./plain.js";
import { heldSecret } from "./secrets.js";
import { childrenOf, focusedElement, isElement, isIgnored, offsetOf, parentOf, styleOf } from "./tree.js";
import { FLAGS } from "../protocol.js";

const NO_CONTENT = new Set(["script", "style", "template", "noscript", "head", "textarea"]);
const UNBOXED = new Set(["option", "optgroup", "area"]);
const TINY_FONT = /^[0-3](\.\d+)?px$/;
const MAX_ATTRIBUTE = 2000;
const MAX_TEXT = 100000;

/** @param {any} element @param {string} attribute @returns {Element[]} */
export function referencedBy(element, attribute) {
  const ids = plain(element).getAttribute(attribute)?.split(/\s+/).filter(Boolean) ?? [];
  const root = plain(element).getRootNode();
  const found = ids.map((/** @type {string} */ id) => root.getElementById?.(id)).filter(Boolean);
  return found.length || attribute !== "aria-labelledby" ? found : [...(element.ariaLabelledByElements ?? [])];
}

/** @param {Element} element @param {string} pseudo */
function generated(element, pseudo) {
  const style = styleOf(element, pseudo);
  const { content } = style;
  if (content === "none" || content === "normal" || !content || style.display === "none" || style.visibility !== "visible") return undefined;
  return [content, style.display, style.counterSet, style.counterReset, style.counterIncrement];
}

/** @param {Element} element @param {CSSStyleDeclaration} style @returns {Wire.Ink} */
function inkOf(element, style) {
  const backgroundClips = [];
  for (let node = style.color.endsWith(" 0)") ? element : null; node; node = parentOf(node)) backgroundClips.push(styleOf(node).backgroundClip);
  const { color, fontSize, textShadow, webkitTextStrokeWidth: strokeWidth, webkitTextFillColor: fillColor } = style;
  return { color, fontSize, textShadow, strokeWidth, fillColor, backgroundClips, isSvg: "ownerSVGElement" in element };
}

/** The styles that can take an element from sight, where they are not at their usual values. @param {any} element @param {CSSStyleDeclaration} style @param {DOMRect} box */
function unusualStyles(element, style, box) {
  const { opacity, clipPath, position, textTransform } = style;
  /** @type {Wire.More} */
  const more = {};
  if (opacity !== "1" && opacity) more.opacity = Number(opacity);
  if (clipPath !== "none") more.clipPath = clipPath;
  if (textTransform !== "none") more.transform = textTransform;
  if (!(box.width * box.height)) more.layoutArea = element.offsetWidth * element.offsetHeight || undefined;
  if (style.color.startsWith("rgba") || TINY_FONT.test(style.fontSize)) more.ink = inkOf(element, style);
  if (position !== "absolute" && position !== "fixed") return more;
  const view = plain(element).ownerDocument.defaultView;
  if (style.clip !== "auto") more.clip = style.clip;
  more.corner = position === "fixed" ? { x: box.x, y: box.y } : { x: element.offsetLeft ?? 0, y: element.offsetTop ?? 0 };
  more.viewport = { x: view.innerWidth, y: view.innerHeight };
  return more;
}

/** Collects rows. An element comes with its ancestors and whatever can name it. */
export class Facts {
  /** @type {Map<Element, Wire.Row>} */
  rows = new Map();
  /** @type {Set<Element>} */
  whole = new Set();
  focused = focusedElement();
  view = { width: innerWidth, height: innerHeight };
  /** @type {Map<Node, boolean>} */
  #hasLabels = new Map();

  /** Reading `labels` searches the whole tree, for each control. @param {any} element @returns {Element[]} */
  #labelsOf(element) {
    if (!("labels" in element)) return [];
    const root = plain(element).getRootNode();
    if (!this.#hasLabels.has(root)) this.#hasLabels.set(root, !plain(element).isConnected || Boolean(root.querySelector("label")));
    return this.#hasLabels.get(root) ? [...(plain(element).labels ?? [])] : [];
  }

  /** @param {any} element @param {CSSStyleDeclaration} style @param {DOMRect} box */
  flagsOf(element, style, box) {
    const { display, position } = style;
    const offset = offsetOf(plain(element).ownerDocument);
    const [x, y] = [box.x + offset.x, box.y + offset.y];
    const facts = {
      unrendered: display === "none" || (display !== "contents" && !UNBOXED.has(plain(element).localName) && !plain(element).checkVisibility()),
      invisible: style.visibility !== "visible",
      block: display !== "inline" && display !== "contents",
      overflowHidden: style.overflowX !== "visible" || style.overflowY !== "visible",
      inView: x < this.view.width && y < this.view.height && x + box.width > 0 && y + box.height > 0,
      focused: element === this.focused,
      disabled: plain(element).matches(":disabled"),
      checked: plain(element).checked === true || plain(element).selected === true,
      mixed: plain(element).indeterminate === true,
      editable: plain(element).isContentEditable,
      modal: plain(element).localName === "dialog" && plain(element).matches(":modal"),
      contents: display === "contents",
      pointer: style.cursor === "pointer",
      fixed: position === "fixed",
      absolute: position === "absolute",
      positioned: position !== "static" || style.transform !== "none",
    };
    let flags = 0;
    for (const name in FLAGS) if (facts[/** @type {keyof typeof FLAGS} */ (name)]) flags |= FLAGS[/** @type {keyof typeof FLAGS} */ (name)];
    return flags;
  }

  /** The element alone, without its children. @param {any} element @returns {Wire.Row} */
  add(element) {
    const known = this.rows.get(element);
    if (known) return known;
    const parent = parentOf(element);
    if (parent) this.add(parent);
    if (this.rows.has(element)) return this.add(element); // An ancestor is named by it.
    const style = styleOf(element);
    const box = plain(element).getBoundingClientRect();
    /** @type {Record<string, string>} */
    const attrs = {};
    for (const { name, value } of plain(element).hasAttributes() ? plain(element).attributes : []) if (name !== "style" && name !== "d") attrs[name] = value.slice(0, MAX_ATTRIBUTE);
    const more = unusualStyles(element, style, box);
    /** @type {Wire.Row} */
    const row = [idOf(element), parent && idOf(parent), plain(element).localName, attrs, this.flagsOf(element, style, box), Math.ceil(box.width), Math.ceil(box.height), null, more];
    this.rows.set(element, row);
    if (plain(element).matches("input, textarea, select, option, progress, meter")) more.value = String(element.value).slice(0, MAX_TEXT);
    if (element.localName === "input" && heldSecret(element)) more.heldSecret = true;
    if (element.form && plain(element).matches("input, button, select, textarea")) more.form = this.add(element.form)[0];
    if (plain(element).localName === "th") more.besideCells = Boolean(plain(element).parentElement?.querySelector(":scope > td:not(:empty)"));
    const related = { labels: this.#labelsOf(element), labelledby: referencedBy(element, "aria-labelledby"), owns: referencedBy(element, "aria-owns") };
    for (const [relation, others] of Object.entries(related)) {
      if (others.length) more[/** @type {keyof typeof related} */ (relation)] = others.map((other) => this.addWhole(other)[0]);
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
    const folded = plain(element).localName === "details" && !plain(element).hasAttribute("open");
    for (const child of NO_CONTENT.has(plain(element).localName) ? [] : childrenOf(element)) {
      if (plain(child).nodeType === Node.TEXT_NODE && !folded) children.push(/** @type {Text} */ (child).data.slice(0, MAX_TEXT));
      if (!isElement(child) || isIgnored(child)) continue;
      const choice = choose(child);
      if (choice !== "none") children.push(this.addWith(child, choice === "whole" ? everything : choose)[0]);
    }
    if (choose !== everything) row[8].childCount = plain(element).childElementCount;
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
