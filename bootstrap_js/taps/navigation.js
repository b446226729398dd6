// Route changes, page loads, downloads and new tabs.

import { current, known, newest, setNewest, tag, untraced } from "../core/cause.js";
import { emit } from "../core/emit.js";
import { nextTask, now } from "../core/natives.js";
import { guarded } from "../core/patch.js";
import { begin } from "../core/work.js";
import { plain } from "../dom/plain.js";
import { reportAlarms } from "./alarms.js";
import { reportDownload } from "./downloads.js";
import { followFrame, serverIdOf } from "./frame-loads.js";

const { after, guard, listen } = guarded("navigation");

/** A form or the history starts its navigation in a later task, well within this time. */
const START_MS = 3000;

/** @type {{cause: Cause, at: number, method: string, done: () => void} | null} */
let planned = null;

/** @param {string} method */
function plan(method) {
  planned?.done();
  const cause = current();
  return (planned = { cause, at: now(), method, done: begin(cause, "navigation") });
}

function takePlan() {
  const taken = planned && now() - planned.at < START_MS ? planned : null;
  taken?.done();
  planned = null;
  return taken;
}

/** @param {Scope} scope @param {string | null | undefined} target */
function opensTab(scope, target) {
  if (!target || ["_self", "_top", "_parent", scope.name].includes(target)) return false;
  return ![...scope.document.querySelectorAll("iframe")].some((frame) => frame.name === target);
}

/** @param {unknown} url @param {Cause} [cause] */
const reportNewTab = (url, cause) => emit("blind-spot", { kind: "new-tab", count: 1, url: String(url ?? "") }, cause);

/** @param {Scope} scope @param {HTMLFormElement} form @param {HTMLElement | null} submitter @param {Event} [event] */
function onSubmit(scope, form, submitter, event) {
  // Attributes, because a field named "method" or "target" hides the form's property.
  const setting = (/** @type {string} */ name) => submitter?.getAttribute(`form${name}`) ?? plain(form).getAttribute(name);
  const method = (setting("method") ?? "get").toUpperCase();
  if (method === "DIALOG") return;
  const mine = plan(method);
  nextTask(() => {
    const elsewhere = !event?.defaultPrevented && opensTab(scope, setting("target"));
    if (elsewhere) reportNewTab(setting("action"), mine.cause);
    if ((elsewhere || event?.defaultPrevented) && planned === mine) takePlan();
  });
}

/** @param {Scope} scope @param {EventTarget} root */
export function tapSubmits(scope, root) {
  listen(root, "submit", (event) => onSubmit(scope, event.target, event.submitter, event));
}

/** @type {EventTarget | null} Its frames unload with it, and load nothing. */
let parentLeaving = null;

/** @param {Event} event */
function noteParentLeaving(event) {
  parentLeaving = event.currentTarget;
  nextTask(() => (parentLeaving = null));
}

/** @param {Scope} scope */
function tapLeaving(scope) {
  const inFrame = scope !== scope.top;
  let leaving = false;
  /** @type {{href: string, cause: Cause} | null} A link's download begins once the click is over, and its cause gone. */
  let clicked = null;
  /** @param {string} url */
  function start(url) {
    const intent = takePlan();
    const cause = known() ?? intent?.cause ?? current();
    leaving = true;
    emit("nav.start", { url, method: intent?.method ?? "GET", inFrame }, cause);
    if (scope.frameElement) followFrame(scope.frameElement, cause, intent?.method);
  }
  function cancel() {
    if (leaving && !inFrame) emit("nav.cancel", {});
    leaving = false;
  }
  if (scope.navigation) {
    listen(scope.navigation, "navigate", (event) => {
      const { url, sameDocument } = event.destination;
      if (typeof event.downloadRequest === "string") reportDownload(url, event.downloadRequest, clicked && clicked.href === url ? clicked.cause : current());
      else if (!sameDocument && /^https?:/.test(url)) start(url);
    });
    listen(scope.navigation, "navigateerror", cancel);
    listen(scope.navigation, "currententrychange", (event) => event.navigationType && event.from?.url !== scope.location.href && cancel());
  }
  // A frame's first, blank document fires no `navigate`.
  if (!scope.navigation?.currentEntry) {
    if (inFrame) scope.parent.addEventListener("beforeunload", noteParentLeaving);
    listen(scope, "beforeunload", () => scope.navigation?.currentEntry || (inFrame && parentLeaving === scope.parent) || start(""));
  }
  tapSubmits(scope, scope);
  after(scope.HTMLFormElement.prototype, "submit", (_result, form) => leaving || onSubmit(scope, form, null));
  after(scope, "open", (_result, _self, [url, target]) => opensTab(scope, target || "_blank") && reportNewTab(url));
  listen(scope, "click", (event) => {
    const link = event.composedPath().find((/** @type {any} */ node) => node.localName === "a" && node.href);
    clicked = link ? { href: link.href, cause: current() } : null;
    if (!link || !opensTab(scope, link.getAttribute("target"))) return;
    const cause = current();
    nextTask(() => event.defaultPrevented || reportNewTab(link.href, cause));
  });
}

/** @param {Scope} scope */
function tapRoutes(scope) {
  let url = scope.location.href;
  /** @type {Cause | null} */
  let mover = null;
  function report() {
    const from = url;
    url = scope.location.href;
    if (from === url) return;
    mover = known() ?? takePlan()?.cause ?? untraced();
    if (scope === scope.top) emit("route.change", { from, to: url }, mover);
    // `hashchange` comes in a later task, and hash routers render from it.
    if (from.split("#")[0] === url.split("#")[0]) scope.addEventListener("hashchange", begin(mover, "hash change"), { once: true });
  }
  for (const method of ["pushState", "replaceState"]) after(scope.History.prototype, method, report);
  for (const method of ["back", "forward", "go"]) after(scope.History.prototype, method, () => plan("GET"));
  if (scope.navigation) listen(scope.navigation, "currententrychange", report);
  for (const type of ["popstate", "hashchange"]) {
    listen(scope, type, (event) => {
      report();
      tag(event, mover ?? untraced());
    });
  }
}

function tapLoad() {
  const startUp = newest();
  const ready = () => {
    const [entry] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
    const load = { status: entry?.responseStatus, redirects: entry?.redirectCount, serverId: serverIdOf(entry) };
    guard(() => reportAlarms([document.documentElement]));
    emit("document.ready", { url: location.href, title: document.title, ...load });
  };
  listen(window, "DOMContentLoaded", (event) => event.isTrusted && event.target === document && nextTask(ready));
  const loading = begin(current(), "page load");
  window.addEventListener("load", () => nextTask(() => {
    loading();
    const refresh = parseFloat(document.querySelector("meta[http-equiv=refresh i]")?.getAttribute("content") ?? "");
    if (refresh >= 0) begin({ origin: startUp, traced: true }, "refresh timer", 1000 * refresh);
    if (newest() === startUp) setNewest(startUp);
  }));
  const health = (/** @type {Event} */ { type, target }) => {
    if (target === window || target === document) emit("page.health", { hidden: document.hidden, focused: document.hasFocus(), reason: type });
  };
  for (const type of ["visibilitychange", "focus", "blur"]) listen(window, type, health);
}

/** @param {Scope} scope */
export function tapNavigation(scope) {
  // First, because without its word the host never learns that the page is ready.
  if (scope === window) tapLoad();
  tapLeaving(scope);
  tapRoutes(scope);
}
