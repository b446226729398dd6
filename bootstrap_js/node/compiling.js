// Tells the host while a dev server compiles what a request needs, so that a first compile is no timeout.

import { whenReached } from "./code/libraries.js";
import { flush } from "./link.js";
import { ownerOf, whenSettled, wrapOnce } from "./patching.js";
import { self, update } from "./process.js";
import { later } from "./setup.js";
import { current, Unit } from "./unit.js";

/** What has been compiled before is there sooner. */
const NOTICED_MS = 100;
/** A page's modules are compiled one after another. */
const BETWEEN_MODULES_MS = 300;

let pending = 0;
/** Those that have waited. They go on to load what was compiled. @type {Set<Unit>} */
const delayed = new Set();

function tell() {
  const isCompiling = pending > 0 || delayed.size > 0;
  if (isCompiling === self.isCompiling) return;
  update({ isCompiling });
  flush();
}

/** @param {number} noticedMs @returns {import("./patching.js").Instead} */
const compile = (noticedMs) => (original, owner, args) => {
  const unit = current();
  let isNoticed = false;
  const timer = later(() => {
    [isNoticed, pending] = [true, pending + 1];
    if (unit && !unit.hasEnded) delayed.add(unit);
    tell();
  }, noticedMs).unref();
  return whenSettled(Promise.resolve(Reflect.apply(original, owner, args)), "requests", () => {
    clearTimeout(timer);
    if (isNoticed) later(() => ((pending -= 1), tell()), BETWEEN_MODULES_MS).unref();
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
  Unit.onReport.push((unit) => unit.hasEnded && delayed.delete(unit) && later(tell).unref());
}
