// Samples where an element, or some of its text, is drawn. The probe says whether a person can see it.

import { overhangsOf, portsAround } from "./clipping.js";
import { blends, layersAfterScrolling, layersAt, withAllHittable } from "./layers.js";
import { attached } from "./nodes.js";
import { plain } from "./plain.js";
import { squash } from "./prefilter.js";
import { isElement, isShown, lineage, offsetOf, parentOf, styleOf, walk } from "./tree.js";

const MAX_LINES = 12;
const INSET = 3;

/** The lines on which `hint` is written. @param {Element} holder @param {string} hint */
function linesOf(holder, hint) {
  /** @type {{node: Text, start: number, end: number}[]} */
  const pieces = [];
  let all = "";
  walk(holder, (node) => {
    if (isElement(node)) return styleOf(node).display !== "none";
    const parent = plain(node).nodeType === Node.TEXT_NODE && parentOf(/** @type {Text} */ (node));
    if (parent && isShown(parent)) pieces.push({ node: /** @type {Text} */ (node), start: all.length, end: (all += squash(node.nodeValue ?? "")).length });
    return false;
  });
  const wanted = squash(hint);
  const lines = [];
  for (let at = all.indexOf(wanted); at >= 0 && lines.length < MAX_LINES; at = all.indexOf(wanted, at + wanted.length)) {
    for (const { node, start } of pieces.filter((piece) => piece.end > at && piece.start < at + wanted.length)) {
      const range = node.ownerDocument.createRange();
      range.setStart(node, rawOffset(node.data, at - start + 1, 1));
      range.setEnd(node, rawOffset(node.data, at + wanted.length - start, 0));
      const subject = lineage(parentOf(node)).find((each) => styleOf(each).display !== "contents") ?? holder;
      for (const box of range.getClientRects()) if (box.width && box.height) lines.push({ subject, box });
    }
  }
  return lines.slice(0, MAX_LINES);
}

/** Where `raw` has had `count` squashed characters, less `back`. @param {string} raw @param {number} count @param {number} back */
function rawOffset(raw, count, back) {
  let offset = 0;
  for (let passed = 0; passed < count && offset < raw.length; offset++) passed += squash(raw[offset]).length;
  return Math.max(offset - back, 0);
}

/** @param {Element} subject @param {Wire.Point} point in its document's viewport @param {DOMRect | null} line if it is text @returns {Wire.VisibilitySample} */
function spotAt(subject, point, line) {
  const style = styleOf(subject);
  const styles = lineage(subject).map((each) => styleOf(each));
  const page = plain(subject).ownerDocument;
  const ports = portsAround(subject, Boolean(line));
  const overhangs = overhangsOf(ports, point);
  const outlined = style.textShadow !== "none" || style.webkitTextStrokeWidth !== "0px" || "ownerSVGElement" in subject || styles.some(blends);
  /** @type {Wire.VisibilitySample} */
  const spot = {
    overhangs,
    ...(overhangs.length ? layersAfterScrolling : layersAt)(subject, point, ports, Boolean(line)),
    onWhite: page === document && !styleOf(page.documentElement).colorScheme.includes("dark") && !page.querySelector("meta[name=color-scheme][content*=dark]"),
    opacity: styles.reduce((product, { opacity }) => product * Number(opacity), 1),
    filters: styles.map(({ filter }) => filter).filter((filter) => filter !== "none"),
    lettering: line && { color: style.webkitTextFillColor, outlined, size: style.writingMode === "horizontal-tb" ? line.height : line.width },
  };
  const frame = page === document ? null : page.defaultView?.frameElement;
  if (!frame) return spot;
  const [inner, outer] = [offsetOf(page), offsetOf(frame.ownerDocument)];
  const { width, height } = frame.getBoundingClientRect();
  // Offsets do not hold through a frame that is scaled.
  if (Math.abs(width - /** @type {HTMLElement} */ (frame).offsetWidth) > 1 || !height) return spot;
  const around = spotAt(frame, { x: point.x + inner.x - outer.x, y: point.y + inner.y - outer.y }, null);
  return { ...spot, overhangs: [...overhangs, ...around.overhangs], above: overhangs.length ? spot.above : [...around.above, ...spot.above] };
}

/** @param {Element} holder @param {string} hint */
function textSpots(holder, hint) {
  return linesOf(holder, hint).flatMap(({ subject, box }) => {
    const upright = styleOf(subject).writingMode === "horizontal-tb";
    const along = (/** @type {number} */ share) => ({ x: box.x + box.width * (upright ? share : 0.5), y: box.y + box.height * (upright ? 0.5 : share) });
    return [0.1, 0.5, 0.9].map((share) => spotAt(subject, along(share), box));
  });
}

/** @param {Element} element */
function boxSpots(element) {
  const view = /** @type {Window} */ (plain(element).ownerDocument.defaultView);
  /** Both ends, and the middle of what is in view. @param {number} start @param {number} end @param {number} limit */
  function across(start, end, limit) {
    const inset = Math.min(INSET, (end - start) / 2);
    const [from, to] = start < limit && end > 0 ? [Math.max(start, 0), Math.min(end, limit)] : [start, end];
    return [start + inset, (from + to) / 2, end - inset];
  }
  return [...plain(element).getClientRects()].filter((box) => box.width && box.height).slice(0, 3).flatMap((box) =>
    across(box.left, box.right, view.innerWidth).flatMap((x) => across(box.top, box.bottom, view.innerHeight).map((y) => spotAt(element, { x, y }, null))),
  );
}

/** @param {Wire.SightArguments} request @returns {Wire.VisibilitySample[][]} */
export function sight({ ids, text }) {
  const elements = ids.map(attached);
  const pages = new Set([document, ...elements.filter(Boolean).map((element) => plain(element).ownerDocument)]);
  return withAllHittable([...pages], () => elements.map((element) => {
    if (!element) return [];
    const written = text ? textSpots(element, text) : [];
    return written.length ? written : boxSpots(element);
  }));
}
