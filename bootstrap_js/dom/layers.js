// What is painted over and under an element at one point.

import { exitsFrom } from "./clipping.js";
import { idOf } from "./nodes.js";
import { plain } from "./plain.js";
import { contains, lineage, styleOf } from "./tree.js";

const PICTURES = "img, picture, video, canvas, svg, svg *, iframe, frame, object, embed, progress, meter";
/** Past this many elements, restyling the page for a look costs too much. */
const MAX_RESTYLED = 5000;

/** Hit tests pass over `pointer-events: none`, and eyes do not. No script runs while this is in force. @template T @param {Document[]} pages @param {() => T} look */
export function withAllHittable(pages, look) {
  const small = pages.filter((page) => page.adoptedStyleSheets && page.getElementsByTagName("*").length <= MAX_RESTYLED);
  for (const page of small) {
    const sheet = new /** @type {Scope} */ (page.defaultView).CSSStyleSheet();
    sheet.replaceSync("@layer { *, ::before, ::after { pointer-events: auto !important } }");
    page.adoptedStyleSheets.push(sheet);
  }
  try {
    return look();
  } finally {
    for (const page of small) page.adoptedStyleSheets.pop();
  }
}

/** @param {CSSStyleDeclaration} style */
export const blends = (style) => style.mixBlendMode !== "normal" || style.maskImage !== "none" || /opacity|invert|url/.test(style.filter);

/** @param {Element} element @param {Element} subject @param {Wire.Point} point @param {import("./clipping.js").Port[]} ports @returns {Wire.Layer} */
function layer(element, subject, point, ports) {
  const style = styleOf(element);
  const apart = lineage(element).filter((each) => !contains(each, subject)).map((each) => styleOf(each));
  const pinned = apart.some(({ position }) => position === "fixed" || position === "sticky");
  const box = [...plain(element).getClientRects()].find(({ left, right, top, bottom }) => point.x >= left && point.x <= right && point.y >= top && point.y <= bottom);
  const generates = ["::before", "::after"].some((pseudo) => styleOf(element, pseudo).content !== "none");
  return {
    id: idOf(element),
    color: style.backgroundColor,
    image: style.backgroundSize === "auto" && style.backgroundRepeat === "repeat" ? style.backgroundImage.slice(0, 500) : "none",
    opacity: apart.reduce((product, { opacity }) => product * Number(opacity), 1),
    blends: apart.some(blends) || /text|content/.test(style.backgroundClip),
    inBox: Boolean(box),
    pictured: generates || style.backgroundImage !== "none" || style.boxShadow.includes("inset") || style.backdropFilter !== "none" || Boolean(plain(element).shadowRoot) || plain(element).matches(PICTURES),
    exits: box ? ports.filter((port) => pinned || !contains(port.element, element)).flatMap((port) => exitsFrom(port, box, point)) : [],
  };
}

/** The element, after what its shadow tree has at the point. @param {Element} element @param {Wire.Point} point @returns {Element[]} */
function opened(element, point) {
  const root = plain(element).shadowRoot;
  const inner = root?.elementsFromPoint(point.x, point.y).filter((each) => plain(each).getRootNode() === root) ?? [];
  return [...inner.flatMap((each) => opened(each, point)), element];
}

/** @param {Element} subject @param {Wire.Point} point in its document's viewport @param {import("./clipping.js").Port[]} ports @param {boolean} isText */
export function layersAt(subject, point, ports, isText) {
  const stack = /** @type {Document} */ (plain(subject).getRootNode()).elementsFromPoint(point.x, point.y);
  const place = stack.findIndex((each) => each === subject || (!isText && contains(subject, each)));
  // A modal dialog keeps hit tests from the rest of the page, and lies over all of it.
  const over = place < 0 ? stack.filter((each) => plain(each).closest("dialog:modal") && !contains(/** @type {Element} */ (plain(each).closest("dialog:modal")), subject)) : stack.slice(0, place);
  const above = over.filter((each) => !contains(each, subject)).flatMap((each) => opened(each, point));
  // Hit tests leave out some ancestors that paint, such as table rows.
  const passed = lineage(subject).filter((each) => !stack.includes(each) && plain(each).ownerDocument === plain(subject).ownerDocument);
  const under = place < 0 || !isText ? [] : stack.slice(place).flatMap((each) => [...passed.filter((other) => contains(each, other)), each]);
  const describe = (/** @type {Element} */ each) => layer(each, subject, point, ports);
  return {
    missed: place < 0 && stack.length > 0 && styleOf(subject).pointerEvents !== "none",
    above: above.map(describe),
    beneath: [...new Set(under)].map(describe),
  };
}

/** Whether a fixed element is sure to be painted after the subject, where no hit test can compare them. @param {Element} element @param {Element} subject */
function isFixedOver(element, subject) {
  const apart = (/** @type {Element} */ one, /** @type {Element} */ other) => lineage(one).filter((each) => !contains(each, other));
  const level = (/** @type {Element} */ each) => Number.parseInt(styleOf(each).zIndex) || 0;
  const isFlat = (/** @type {CSSStyleDeclaration} */ style) => style.position === "static" && style.opacity === "1" && style.isolation === "auto" && style.zIndex === "auto";
  const [own, others] = [apart(element, subject), apart(subject, element)];
  const outermost = own.findLast((each) => !isFlat(styleOf(each)));
  if (!outermost || styleOf(outermost).position !== "fixed" || others.some((each) => plain(each).matches(":modal, :popover-open"))) return false;
  const lead = level(outermost) - Math.max(0, ...others.map(level));
  return lead > 0 || (lead === 0 && Boolean(plain(subject).compareDocumentPosition(outermost) & Node.DOCUMENT_POSITION_FOLLOWING));
}

/** What would lie over the subject, if it were scrolled to the point. @type {typeof layersAt} */
export function layersAfterScrolling(subject, point, ports) {
  const over = plain(subject).ownerDocument.elementsFromPoint(point.x, point.y).filter((each) => isFixedOver(each, subject));
  return { missed: false, above: over.map((each) => layer(each, subject, point, ports)), beneath: [] };
}
