// Where an element is on screen, and what lies on top of it.

import { brief } from "./brief.js";
import { attached, idOf } from "./nodes.js";
import { plain } from "./plain.js";
import { contains, documentIn, isFrame, lineage, offsetOf, parentOf, styleOf } from "./tree.js";

/** @param {number} x @param {number} y in the top viewport @returns {Element | null} */
export function elementAt(x, y) {
  let element = document.elementFromPoint(x, y);
  for (;;) {
    const root = element && (plain(element).shadowRoot ?? (isFrame(element) ? documentIn(element) : null));
    if (!root) return element;
    const offset = offsetOf(root.ownerDocument ?? root);
    const inner = root.elementFromPoint(x - offset.x, y - offset.y);
    if (!inner || inner === element) return element;
    element = inner;
  }
}

/** @param {Element} element @param {Wire.Point | undefined} position from its top left corner */
function probe(element, position) {
  const offset = offsetOf(plain(element).ownerDocument);
  const whole = plain(element).getBoundingClientRect();
  const box = { x: whole.x + offset.x, y: whole.y + offset.y, width: whole.width, height: whole.height };
  // A link that wraps has several boxes, and the middle of their union may be in none.
  const line = [...plain(element).getClientRects()].find((rect) => rect.width && rect.height) ?? whole;
  /** @param {number} start @param {number} size @param {number} limit */
  const middle = (start, size, limit) => (size > limit ? (Math.max(start, 0) + Math.min(start + size, limit)) / 2 : start + size / 2);
  const x = position ? box.x + position.x : middle(line.x + offset.x, line.width, innerWidth);
  const y = position ? box.y + position.y : middle(line.y + offset.y, line.height, innerHeight);
  const hit = elementAt(x, y);
  const labels = [.../** @type {Iterable<Element>} */ (/** @type {HTMLInputElement} */ (plain(element)).labels ?? [])];
  const receiver = [element, ...labels].find((each) => contains(each, hit));
  if (position || !receiver || !diverts(receiver, hit)) return { x, y, box, hit, receiver };
  const clear = pointsIn(receiver).find((point) => contains(receiver, elementAt(point.x, point.y)) && !diverts(receiver, elementAt(point.x, point.y)));
  return clear ? { ...clear, box, hit: receiver, receiver } : { x, y, box, hit, receiver: undefined };
}

/** A press on a link or another control inside a label does not reach the label's own. @param {any} label @param {Element | null} hit */
function diverts(label, hit) {
  if (label.localName !== "label" || !label.control) return false;
  const inside = lineage(hit).slice(0, lineage(hit).indexOf(label));
  return inside.some((each) => each !== label.control && plain(each).matches("a[href], button, input, select, textarea, summary"));
}

/** Along each of its lines. @param {Element} element @returns {Wire.Point[]} */
function pointsIn(element) {
  const offset = offsetOf(plain(element).ownerDocument);
  const contents = plain(element).ownerDocument.createRange();
  contents.selectNodeContents(element);
  return [...contents.getClientRects(), ...element.getClientRects()].slice(-30).flatMap(({ x, y, width, height }) => {
    const inset = Math.min(4, width / 2);
    return [width / 2, inset, width - inset].map((along) => ({ x: offset.x + x + along, y: offset.y + y + height / 2 }));
  });
}

/** The running animations of it and its ancestors. @param {Element} element @returns {Wire.Motion[]} */
function motionsOf(element) {
  return plain(element).ownerDocument.getAnimations().flatMap((animation) => {
    const effect = /** @type {KeyframeEffect} */ (animation.effect);
    if (animation.playState !== "running" || !effect.target || effect.pseudoElement || !contains(effect.target, element)) return [];
    return { properties: effect.getKeyframes().flatMap((frame) => Object.keys(frame)), endless: effect.getComputedTiming().endTime === Infinity };
  });
}

/** @param {Wire.AimArguments} request @returns {Wire.Aim | null} */
export function aim({ id, scroll, position }) {
  const element = attached(id);
  if (!element) return null;
  let spot = probe(element, position);
  let scrolled = false;
  // A sticky header or footer may cover one alignment and not another.
  for (const block of scroll ? ["center", "end", "start"] : []) {
    if (spot.receiver) break;
    const before = spot;
    plain(element).scrollIntoView({ block, inline: "center", behavior: "instant" });
    spot = probe(element, position);
    scrolled ||= spot.box.x !== before.box.x || spot.box.y !== before.box.y;
  }
  const { x, y, box, hit, receiver } = spot;
  const cover = hit && !receiver ? { node: brief(hit), height: hit.clientHeight, sharesParent: Boolean(plain(plain(element).parentElement)?.contains(hit)) } : null;
  return { x, y, box, scrolled, receiver: receiver ? idOf(receiver) : null, motions: motionsOf(element), cover };
}

/** @param {Wire.AtArguments} request */
export function isAt({ id, x, y }) {
  const element = attached(id);
  return Boolean(element) && [element, ...(plain(element).labels ?? [])].some((each) => contains(each, elementAt(x, y)));
}

/** Scroll a list by a page, or to a share of its height. @param {{id?: number, share?: number}} request */
export function scrollList({ id, share }) {
  const scrolls = (/** @type {Element} */ element) => element.scrollHeight > element.clientHeight + 1 && /auto|scroll/.test(styleOf(element).overflowY);
  let list = id ? attached(id) : [...document.querySelectorAll("*")].filter(scrolls).sort((a, b) => b.scrollHeight - a.scrollHeight)[0];
  while (list && !scrolls(list)) list = parentOf(list);
  list ??= document.scrollingElement;
  const before = list.scrollTop;
  const top = typeof share === "number" ? share * list.scrollHeight - list.clientHeight / 2 : before + 0.8 * list.clientHeight;
  list.scrollTo({ top, behavior: "instant" });
  return list.scrollTop !== before;
}
