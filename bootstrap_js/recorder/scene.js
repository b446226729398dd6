// The page as it is at an input, taken at once: the app's answer may remove the element, or leave the page.

import { current } from "../core/cause.js";
import { captureAround, path } from "../dom/capture.js";
import { attached, idOf } from "../dom/nodes.js";
import { plain } from "../dom/plain.js";
import { lineage } from "../dom/tree.js";

const HOVER = "user:";
const AROUND_HOVER = /^(.*?):hover(?:[^\s>+~,()]*\s*[\s>+~])/;

/** @type {WeakMap<Element, Element>} What a script added or showed, and what the pointer had entered. */
const revealed = new WeakMap();

/** @param {Element} element @returns {Cause} */
export const hovering = (element) => ({ origin: HOVER + idOf(element), traced: true });

/** @param {Element} element that was just added */
export function noteRevealed(element) {
  const { origin } = current();
  const hovered = origin.startsWith(HOVER) && attached(Number(origin.slice(HOVER.length)));
  if (hovered) revealed.set(element, hovered);
}

/** @param {CSSRuleList} rules @returns {CSSStyleRule[]} */
const styleRules = (rules) => [...rules].flatMap((/** @type {any} */ rule) => (rule.selectorText ? [rule] : rule.cssRules ? styleRules(rule.cssRules) : []));

/** The element whose `:hover` shows this one, as in a menu or a row's own buttons. @param {Element[]} line the element and its ancestors */
function hoveredByStyle(line) {
  for (const sheet of plain(line[0]).ownerDocument.styleSheets) {
    try {
      for (const { selectorText, style } of styleRules(sheet.cssRules)) {
        if (!selectorText.includes(":hover") || !(style.display || style.visibility || style.opacity)) continue;
        for (const selector of selectorText.split(/,(?![^(]*\))/)) {
          const holder = AROUND_HOVER.exec(selector)?.[1];
          const shown = holder && line.find((each) => plain(each).matches(selector));
          const hovered = shown && (plain(shown).parentElement?.closest(`${holder}:hover`) ?? document.querySelector(`${holder}:hover`));
          if (hovered) return hovered;
        }
      }
    } catch {
      // It is another origin's.
    }
  }
  return undefined;
}

/** @param {Element} element @param {{x: number, y: number}} at @returns {Wire.Aimed} */
function aimed(element, at) {
  const boxes = lineage(element).map((each) => plain(each).getBoundingClientRect());
  return { id: idOf(element), path: path({ id: idOf(element) }), offsets: boxes.map(({ x, y }) => ({ x: Math.round(at.x - x), y: Math.round(at.y - y) })) };
}

/** @param {Element} element @param {{x: number, y: number}} [at] where the pointer is, if it was used @returns {Wire.Scene} */
export function sceneOf(element, at) {
  const line = lineage(element);
  const hovered = at && (line.map((each) => revealed.get(each)).find((each) => each?.isConnected) ?? hoveredByStyle(line));
  const point = at ?? { x: 0, y: 0 };
  return { page: captureAround(hovered ? [element, hovered] : [element]), spot: aimed(element, point), hovered: hovered && aimed(hovered, point) };
}
