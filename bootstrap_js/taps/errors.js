// Uncaught errors and unhandled rejections.

import { current, untraced, watchTurns } from "../core/cause.js";
import { emit } from "../core/emit.js";
import { later, nextTask, randomId } from "../core/natives.js";
import { guarded } from "../core/patch.js";
import { describe, stackOf } from "./console.js";

const { listen } = guarded("errors");

// A rejection is reported in a later task, in the order of rejecting. A private rejection at each
// end of a turn therefore tells which turn the app's ones came from.
/** @type {WeakMap<Promise<unknown>, Cause | null>} */
const markers = new WeakMap();
const reject = Promise.reject.bind(Promise);
/** @type {Cause | null} */
let rejectingTurn = null;

/** Whatever was rejected before now, and is not yet reported, is not the coming action's. */
export function fenceRejections() {
  rejectingTurn ??= untraced();
  markers.set(reject(), null);
}

/** In case `document.open()` has removed our listener. */
const UNHEARD_MS = 500;
/** @type {WeakMap<Promise<unknown>, (value?: unknown) => void>} */
const awaited = new WeakMap();
let markersWanted = () => false;

/** Resolves when all that was rejected before now has been reported. On a busy machine, other tasks overtake those reports. */
export function rejectionsReported() {
  return new Promise((resolve) => {
    if (!markersWanted()) return resolve(undefined);
    awaited.set(reject(), resolve);
    later(resolve, UNHEARD_MS);
  });
}

/** @type {WeakSet<object>} */
const unmuted = new WeakSet();

/** Chromium fires no `unhandledrejection` for a body that is no JSON, but it does for a copy of that error. @param {any} error */
export function unmute(error) {
  if (!(error instanceof SyntaxError) || !("userAgentData" in navigator)) return error;
  const copy = Object.assign(new SyntaxError(error.message), { stack: error.stack });
  unmuted.add(copy);
  return copy;
}

/** @param {() => boolean} wanted markers stop a debugger that pauses on rejections, so they are not always on */
export function placeRejections(wanted) {
  markersWanted = wanted;
  let turns = 0;
  let marking = false;
  /** @param {Cause | null} cause @param {boolean} [isEvent] */
  function mark(cause, isEvent) {
    const on = wanted();
    if (!on && !marking) return;
    marking = on && cause !== null;
    markers.set(reject(), on ? cause : null);
    const turn = ++turns;
    // Nothing runs when a dispatch ends, so the next task closes an event's turn.
    if (isEvent) nextTask(() => turn === turns && mark(null));
  }
  watchTurns(mark);
}

/** @param {Scope} scope */
export function tapErrors(scope) {
  /** @type {WeakMap<Promise<unknown>, string>} */
  const reported = new WeakMap();
  listen(scope, "rejectionhandled", ({ promise }) => {
    const rejection = reported.get(promise);
    if (rejection) emit("error.handled", { rejection });
  });
  listen(scope, "error", (event) => {
    if (typeof event.message !== "string") return;
    const { message, filename, lineno, error } = event;
    emit("error.uncaught", () => ({ message, source: filename, line: lineno, stack: stackOf(error), kind: /** @type {const} */ ("error") }));
  });
  listen(scope, "unhandledrejection", (event) => {
    if (markers.has(event.promise) || awaited.has(event.promise)) {
      if (markers.has(event.promise)) rejectingTurn = markers.get(event.promise) ?? null;
      awaited.get(event.promise)?.();
      event.stopImmediatePropagation();
      event.preventDefault();
      return;
    }
    const { reason } = event;
    if (unmuted.has(reason)) event.stopImmediatePropagation(); // Without us, the app would not hear of it.
    const cause = rejectingTurn ?? (scope.document?.readyState === "complete" ? untraced() : current());
    const rejection = randomId();
    reported.set(event.promise, rejection);
    emit("error.uncaught", () => ({ message: describe(reason), stack: stackOf(reason), kind: /** @type {const} */ ("unhandledrejection"), rejection }), cause);
  });
}
