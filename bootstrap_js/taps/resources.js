// Images, scripts, styles and frames that the page loads, and those that fail to.

import { acting } from "../core/acting.js";
import { current, isOfAction, tag, untraced } from "../core/cause.js";
import { emit } from "../core/emit.js";
import { guarded } from "../core/patch.js";
import { begin } from "../core/work.js";
import { plain } from "../dom/plain.js";
import { followFrame } from "./frame-loads.js";
import { nextRequestId } from "./request.js";

const { after, listen } = guarded("resources");

const LOADERS = "script[src], link[rel=stylesheet], link[rel=modulepreload], img[src]:not([loading=lazy]), iframe[src]:not([loading=lazy])";
const MAX_FOLLOWED = 20;

/** @type {WeakMap<Element, {cause: Cause, done: () => void}>} */
const loading = new WeakMap();

/** @param {Element} element one that was just inserted or given a new address @param {Cause} cause */
export function followLoads(element, cause) {
  const loaders = plain(element).matches(LOADERS) ? [element] : [...plain(element).querySelectorAll(LOADERS)].slice(0, MAX_FOLLOWED);
  for (const loader of loaders) {
    if (loader.localName === "iframe") {
      // A blank frame has loaded before this is called.
      if (loader.getAttribute("src") && loader.getAttribute("src") !== "about:blank") followFrame(loader, cause);
      continue;
    }
    if (/** @type {HTMLImageElement} */ (loader).complete) continue;
    loading.get(loader)?.done();
    loading.set(loader, { cause, done: begin(cause, "resource") });
  }
}

/** An image outside the page, whose events reach no root. @param {Scope} scope */
export function tapLooseImages(scope) {
  after(scope.HTMLImageElement.prototype, "src", (_result, image) => {
    const cause = current();
    if (image.isConnected || image.complete || image.loading === "lazy" || !isOfAction(cause)) return;
    const done = begin(cause, "resource");
    /** @param {Event} event */
    const ended = (event) => {
      done();
      tag(event, cause);
    };
    for (const type of ["load", "error"]) image.addEventListener(type, ended, { capture: true, once: true });
  }, "set");
}

/** A module that has just arrived may bring others, and then runs under no known cause. */
export function tapImports() {
  new PerformanceObserver((list) => {
    const entries = /** @type {PerformanceResourceTiming[]} */ (list.getEntries());
    if (entries.some((entry) => entry.initiatorType === "script" && entry.startTime > acting.startedAt && acting.startedAt > 0)) begin(untraced(), "script");
  }).observe({ type: "resource" });
}

/** @param {Scope} scope @param {EventTarget} root a document or a shadow root: `load` never reaches the window */
export function tapResources(scope, root) {
  for (const type of ["load", "error"]) {
    listen(root, type, (event) => {
      const element = event.target;
      const load = loading.get(element);
      load?.done();
      if (load) tag(event, load.cause);
      const url = element.currentSrc || element.src || element.href;
      if (type === "load" || typeof url !== "string" || !url.startsWith("http") || element.getAttribute("src") === "") return;
      const timing = /** @type {PerformanceResourceTiming | undefined} */ (scope.performance.getEntriesByName(url).at(-1));
      const outcome = timing?.responseStatus ? { status: timing.responseStatus } : { error: `the ${element.localName} did not load` };
      const isScript = element.localName === "script" || element.rel === "modulepreload";
      const id = isScript ? `script ${url}` : nextRequestId();
      emit("net.request", { id, initiator: "resource", method: "GET", url, isScript, ...outcome }, load?.cause ?? current());
    });
  }
}
