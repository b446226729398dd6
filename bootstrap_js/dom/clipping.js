// The boxes that clip an element, and how far each can scroll.

import { plain } from "./plain.js";
import { parentOf, styleOf } from "./tree.js";

/** @typedef {{start: number, end: number, overflow: string, back: number, forth: number, wasScrolled: boolean}} Axis */
/** @typedef {{element: Element, x: Axis, y: Axis}} Port */

/** @param {number} start @param {number} size @param {string} overflow @param {number} slack @param {number} scrolled @param {boolean} mayRunBackwards @returns {Axis} */
function axis(start, size, overflow, slack, scrolled, mayRunBackwards) {
  const back = scrolled < 0 || (!scrolled && mayRunBackwards) ? slack + scrolled : scrolled;
  return { start, end: start + size, overflow, back, forth: scrolled < 0 ? -scrolled : slack - scrolled, wasScrolled: scrolled !== 0 };
}

/** @param {Element} element @param {CSSStyleDeclaration} style @param {Wire.Box} box @param {string[]} overflow @returns {Port} */
function port(element, style, box, [overflowX, overflowY]) {
  const { scrollWidth, clientWidth, scrollLeft, scrollHeight, clientHeight, scrollTop } = plain(element);
  const turned = style.writingMode !== "horizontal-tb" || style.flexFlow.includes("reverse");
  return {
    element,
    x: axis(box.x, box.width, overflowX, scrollWidth - clientWidth, scrollLeft, turned || style.direction === "rtl"),
    y: axis(box.y, box.height, overflowY, scrollHeight - clientHeight, scrollTop, turned),
  };
}

/** Within its own document, innermost first. @param {Element} element @param {boolean} ofContent whether its own box counts @returns {Port[]} */
export function portsAround(element, ofContent) {
  const page = plain(element).ownerDocument;
  const root = page.documentElement;
  const ports = [];
  let escaping = false;
  for (let node = /** @type {Element | null} */ (element); node && node !== root; node = parentOf(node)) {
    const style = styleOf(node);
    if (style.display === "contents" || (escaping && style.position === "static" && style.transform === "none")) continue;
    const isViewports = node === page.body && styleOf(root).overflow === "visible";
    const clips = style.overflow !== "visible" && !/^(inline|table-row.*|table-(head|foot)er-group)$/.test(style.display);
    if (clips && !isViewports && (ofContent || node !== element)) ports.push(port(node, style, plain(node).getBoundingClientRect(), [style.overflowX, style.overflowY]));
    if (style.position === "fixed") return ports;
    escaping = style.position === "absolute";
    if (escaping && plain(node).matches(":modal, :popover-open")) break;
  }
  const { innerWidth: width, innerHeight: height } = /** @type {Window} */ (page.defaultView);
  // A page that locks its scrolling does so for a while, as behind a dialog.
  return [...ports, port(page.scrollingElement ?? root, styleOf(page.body ?? root), { x: 0, y: 0, width, height }, ["auto", "auto"])];
}

/** Each port that the point lies outside of. It is moved to that port's edge, as scrolling would. @param {Port[]} ports @param {Wire.Point} point @returns {Wire.ClippedEdge[]} */
export function overhangsOf(ports, point) {
  return ports.flatMap((each) => /** @type {const} */ (["x", "y"]).flatMap((name) => {
    const { start, end, overflow, back, forth, wasScrolled } = each[name];
    const at = point[name];
    if (overflow === "visible" || (at >= start && at <= end)) return [];
    point[name] = at < start ? start + 1 : end - 1;
    return { distance: at < start ? start - at : at - end, overflow, room: at < start ? back : forth, wasScrolled };
  }));
}

/** @param {Port} port @param {DOMRect} box of what lies over the point @param {Wire.Point} point @returns {[number, number][]} */
export function exitsFrom(port, box, point) {
  return /** @type {const} */ ([["x", box.left, box.right], ["y", box.top, box.bottom]]).flatMap(([name, near, far]) => {
    const { start, end, back, forth } = port[name];
    /** @type {[number, number][]} */
    const exits = [];
    if (near > start + 1) exits.push([point[name] - near, forth]);
    if (far < end - 1) exits.push([far - point[name], back]);
    return exits;
  });
}
