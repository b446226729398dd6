// The probe's requests for parts of the page.

import { withOrigin } from "../frameworks/origins.js";
import { Facts } from "./facts.js";
import { attached, idOf } from "./nodes.js";
import { plain } from "./plain.js";
import { withNameHint, withText } from "./prefilter.js";
import { allRoots, contains, documentIn, isElement, isShown, selectIn, styleOf, walk } from "./tree.js";

/** @type {Set<WeakRef<Element>>} */
export const closedHosts = new Set();

/** @param {string | number | number[] | undefined} scope a selector, or elements by number @returns {Element[]} */
function scopeElements(scope) {
  if (scope === undefined || scope === null) return [document.documentElement];
  if (typeof scope !== "string") return [scope].flat().map(attached).filter(Boolean);
  return selectIn(allRoots(document), scope);
}

/** @param {Element[]} all */
const outermost = (all) => (all.length > 200 ? all : all.filter((element) => !all.some((other) => other !== element && contains(other, element))));

/** @param {Wire.SearchArguments} request */
export function search({ scope, ids, component, selector, nameHint, text, parts, limit }) {
  const scopes = scopeElements(ids ?? scope);
  let found = scopes;
  if (text !== undefined) {
    found = [...new Set(outermost(scopes).flatMap((root) => withText(root, text)))];
  } else if (component !== undefined) {
    found = withOrigin(selectIn(outermost(scopes).flatMap(allRoots), "body *, :host *"), component);
  } else if (selector) {
    const roots = scopes.flatMap(allRoots);
    found = [...new Set(selectIn(roots, selector))];
    if (nameHint && found.length > 8) found = withNameHint(found, nameHint, roots);
  }
  const facts = new Facts();
  const kept = found.slice(0, limit);
  for (const element of kept) {
    if (parts) facts.addWith(element, (child) => (plain(child).matches(parts) ? "whole" : "none"));
    else facts.addWhole(element);
  }
  return { rows: facts.list(), found: kept.map(idOf), total: found.length, scopeMissing: !scopes.length, modal: openModal() };
}

function openModal() {
  const modal = [...document.querySelectorAll("dialog:modal")].at(-1);
  return modal ? idOf(modal) : null;
}

/**
 * All that is rendered, up to a budget of likely lines; past that, only what is in view or matches `always`.
 * @param {Wire.CaptureArguments} request
 */
export function capturePage({ scope, budget, always }, facts = new Facts()) {
  const scopes = outermost(scopeElements(scope));
  const needed = selectIn(scopes.flatMap(allRoots), always).slice(0, 50);
  let linesLeft = budget;
  let totalLeft = budget * 10;
  let cut = false;
  /** @param {Element} element */
  function choose(element) {
    // A hidden input is worked through its label.
    if (element.localName === "input" && !element.checkVisibility() && [.../** @type {HTMLInputElement} */ (element).labels ?? []].some(isShown)) return "some";
    if (!plain(element).checkVisibility() && plain(element).localName !== "option" && styleOf(element).display !== "contents") return "none";
    const box = plain(element).getBoundingClientRect();
    const offScreen = box.height > 0 && (box.top >= facts.view.height || box.bottom <= 0);
    const affordable = totalLeft > 0 && (!offScreen || linesLeft > 0);
    if (!affordable && !needed.some((other) => plain(element).contains(other) || plain(other).contains(element))) {
      cut = true;
      return "none";
    }
    totalLeft--;
    if (!plain(element).firstElementChild || plain(element).matches("li, tr, a, button")) linesLeft--;
    return "some";
  }
  for (const root of scopes) facts.addWith(root, choose);
  return { rows: facts.list(), found: scopes.map(idOf), total: scopes.length, scopeMissing: !scopes.length, modal: openModal(), cut };
}

let last = { number: 0, text: "" };

/** The page is read anew each time, since styles and layout change with no event. @param {Wire.RecaptureArguments} request */
export function recapturePage(request) {
  const captured = capturePage(request);
  const text = JSON.stringify(captured);
  if (request.known === last.number && text === last.text) return { number: last.number, changed: null };
  last = { number: last.number + 1, text };
  return { number: last.number, changed: captured };
}

/** The page, with these elements whatever the budget. @param {Element[]} elements */
export function captureAround(elements) {
  const facts = new Facts();
  for (const element of elements) facts.add(element);
  for (const element of elements) if (plain(element).matches("select")) facts.addWhole(element);
  return capturePage({ budget: 1500, always: ":focus, :hover" }, facts);
}

/** How much of a scrolling element's height holds text. @param {Element} element */
function measureScroller(element) {
  let [top, bottom, lines] = [Infinity, -Infinity, 0];
  walk(element, (node) => {
    if (isElement(node) && !plain(node).firstElementChild && (plain(node).textContent?.trim() || plain(node).localName === "img")) {
      const box = plain(node).getBoundingClientRect();
      if (box.height) [top, bottom, lines] = [Math.min(top, box.top), Math.max(bottom, box.bottom), lines + 1];
    }
    return true;
  });
  return { scrollHeight: element.scrollHeight, clientHeight: element.clientHeight, filled: lines ? bottom - top : 0, lines };
}

/** Facts about the regions that a search cannot see into. @param {Wire.Scoped} request */
export function unreadRegions({ scope }) {
  const scopes = scopeElements(scope);
  const roots = scopes.flatMap(allRoots);
  for (const host of closedHosts) if (!host.deref()) closedHosts.delete(host);
  const inScope = (/** @type {Element | undefined} */ host) => host?.isConnected && isShown(host) && scopes.some((root) => contains(root, host));
  const elements = [...scopes, ...selectIn(roots, "div, ul, ol, section, main, table, tbody, [role]")];
  const scrolls = (/** @type {Element} */ element) =>
    element.clientHeight > 0 && element.scrollHeight > 2 * element.clientHeight && /auto|scroll/.test(styleOf(element).overflowY);
  return {
    closedShadowRoots: [...closedHosts].filter((host) => inScope(host.deref())).length,
    foreignFrames: selectIn(roots, "iframe, frame").filter((frame) => !documentIn(frame) && isShown(frame) && frame.clientHeight > 1).length,
    scrollers: elements.filter(scrolls).slice(0, 20).map(measureScroller),
    declaredRows: elements.filter((element) => plain(element).hasAttribute("aria-rowcount")).map((grid) => /** @type {[number, number]} */ ([
      Number(plain(grid).getAttribute("aria-rowcount")),
      plain(grid).querySelectorAll("tr, [role=row]").length,
    ])),
  };
}

/** @param {{id: number}} request */
export function looks({ id }) {
  const element = attached(id);
  const { color, backgroundColor, opacity, cursor, display, visibility, overflowY } = styleOf(element);
  const { scrollTop, scrollHeight, clientHeight } = element;
  return { styles: { color, backgroundColor, opacity, cursor, display, visibility }, scroll: { scrollTop, scrollHeight, clientHeight, overflowY } };
}

/** From the element up to the root. @param {Wire.One} request */
export function path({ id }) {
  /** @type {Wire.PathStep[]} */
  const steps = [];
  for (let element = attached(id); element; element = plain(element).parentElement) {
    const twins = [...plain(plain(element).parentNode).children].filter((sibling) => plain(sibling).localName === plain(element).localName);
    const id = CSS.escape(plain(element).getAttribute("id") ?? "");
    const isShared = id && plain(element).getRootNode().querySelectorAll(`#${id}`).length > 1;
    steps.push({ tag: CSS.escape(plain(element).localName), id: isShared ? "" : id, place: twins.length > 1 ? twins.indexOf(element) + 1 : 0 });
  }
  return steps;
}

/** The beginning of what a scope shows, to quote in a failure. @param {Wire.Scoped} request */
export function visibleText({ scope }) {
  const [root] = /** @type {HTMLElement[]} */ (scopeElements(scope));
  return (plain(root)?.innerText ?? "").slice(0, 2000).replace(/\s+/g, " ").trim();
}
