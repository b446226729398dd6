// Tells the host while a dev server compiles what a request needs, so that a first compile is no timeout.

import { whenReached } from "./code/libraries.js";
import { flush } from "./link.js";
import { ownerOf, whenSettled, wrapOnce } from "./patching.js";
import { self, update } from "./process.js";
import { later, wallMs } from "./setup.js";
import { current } from "./unit.js";

/** What has been compiled before is there sooner. */
const NOTICED_MS = 100;
/** A page's modules are compiled one after another. */
const BETWEEN_MODULES_MS = 300;
const MAX_LOADING_MS = 15_000;

let pending = 0;

/** @param {number} change */
function count(change) {
  pending += change;
  if (pending > 0 === self.isCompiling) return;
  update({ isCompiling: pending > 0 });
  flush();
}

/** A request goes on to load what was compiled, until it answers. @param {import("./unit.js").Unit | undefined} unit @param {number} until */
function endWhenLoaded(unit, until) {
  const isLoading = () => unit?.head.unstamped && !unit.hasEnded && !unit.isDropped && wallMs() < until;
  later(() => (isLoading() ? endWhenLoaded(unit, until) : count(-1)), BETWEEN_MODULES_MS).unref();
}

/** @param {number} noticedMs @returns {import("./patching.js").Instead} */
const compile = (noticedMs) => (original, owner, args) => {
  const [unit, began] = [current(), wallMs()];
  let isNoticed = false;
  const notice = () => isNoticed || ((isNoticed = true), count(1));
  const timer = later(notice, noticedMs).unref();
  return whenSettled(Promise.resolve(Reflect.apply(original, owner, args)), "requests", () => {
    clearTimeout(timer);
    // A compiler that keeps the thread gives the timer no turn.
    if (wallMs() - began >= noticedMs) notice();
    if (isNoticed) endWhenLoaded(unit, wallMs() + MAX_LOADING_MS);
  });
};

/** @param {any} owner @param {string} method @param {number} noticedMs */
function watch(owner, method, noticedMs) {
  wrapOnce(owner, method, compile(noticedMs));
  update({ compiles: true });
}

export function watchCompiling() {
  const next = { file: /\/next\/dist\/server\/lib\/dev-bundler-service\.js$/, statement: /this\.bundler = (\w+)/, value: "$1" };
  whenReached({ name: "Next.js" }, next, (bundler) => watch(bundler.hotReloader, "ensurePage", NOTICED_MS));
  const vite = { file: /\/vite\/dist\/node\/chunks\/[^/]+\.js$/, statement: /this\._pendingRequests = / };
  whenReached({ name: "Vite" }, vite, (environment) => watch(ownerOf(environment, "transformRequest"), "transformRequest", NOTICED_MS / 5));
}
