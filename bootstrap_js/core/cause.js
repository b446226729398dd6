// Which action, page load or poll the running code belongs to.
//
// Native `await` calls no hook, so a cause is held through the microtasks of its task: a
// microtask requeues itself until nothing has read the cause for HOLD_TICKS rounds.

import { LONG_LOOP_LAPS, LONG_LOOP_ZERO_LAPS } from "../protocol.js";

const HOLD_TICKS = 64;
const resolved = Promise.resolve();
export const nativeThen = Promise.prototype.then;

/** @type {Cause | null} */
let held = null;
let ticksLeft = 0;
/** @type {{event: Event, cause: Cause}[]} */
let dispatching = [];
/** @type {Cause} */
let fallback = { origin: "", traced: false };
/** @type {(cause: Cause | null, isEvent?: boolean) => void} */
let onTurn = () => {};

/** Counts changes of origin, so that a message can tell whether other work overtook it. */
export let switches = 0;
let lastOrigin = "";

/** @param {typeof onTurn} listener told when a turn begins, and with null when it ends */
export function watchTurns(listener) {
  onTurn = listener;
}

/** @param {string} origin the newest origin @param {boolean} traced whether unlabelled code is surely its own */
export function setNewest(origin, traced = false) {
  fallback = { origin, traced };
}

export const newest = () => fallback.origin;

/** @param {Cause} cause whether it leads to an action in this document */
export const isOfAction = (cause) => cause.origin.startsWith("a");

/** Recording spends less on such a chain. What counts as a poll is for the probe to say. @param {Cause} cause */
export const isLongLoop = ({ interval, laps = 0, zeroLaps = 0 }) => Boolean(interval) || laps >= LONG_LOOP_LAPS || zeroLaps >= LONG_LOOP_ZERO_LAPS;

/** @returns {Cause} */
export const untraced = () => ({ origin: fallback.origin, traced: false });

/** @returns {Cause | null} the cause of the running code, if it carries one */
export function known() {
  if (held) {
    ticksLeft = HOLD_TICKS;
    return held;
  }
  return dispatching.findLast(({ event }) => event.eventPhase !== 0)?.cause ?? null;
}

export const current = () => known() ?? fallback;

function tick() {
  if (--ticksLeft > 0) {
    nativeThen.call(resolved, tick);
  } else {
    held = null;
    onTurn(known());
  }
}

/** @param {Cause} cause */
function noteSwitch(cause) {
  if (cause.origin !== lastOrigin) switches++;
  lastOrigin = cause.origin;
}

/** Label the rest of this task and its microtasks. @param {Cause} cause */
export function enter(cause) {
  if (!held) nativeThen.call(resolved, tick);
  if (held !== cause) onTurn(cause);
  noteSwitch(cause);
  held = cause;
  ticksLeft = HOLD_TICKS;
}

/** Like `enter`, from a microtask: two origins in one task cannot be told apart. @param {Cause} cause */
export function resume(cause) {
  enter(held && held.origin !== cause.origin ? untraced() : cause);
}

/** Label the listeners of an event, unless labelled code dispatched it. @param {Event} event @param {Cause} cause */
export function tag(event, cause) {
  if (known()) return;
  dispatching = [{ event, cause }];
  noteSwitch(cause);
  onTurn(cause, true);
}

/** @param {EventTarget} target @param {string[]} types @param {() => Cause} causeOf */
export function tagEvents(target, types, causeOf) {
  const listener = (/** @type {Event} */ event) => tag(event, causeOf());
  for (const type of types) target.addEventListener(type, listener, { capture: true, passive: true });
}

/** Label whatever awaits a promise that the browser keeps, and so cannot be replaced. @param {Promise<any>} promise @param {Cause} cause @param {() => void} [done] */
export function lead(promise, cause, done) {
  const settled = () => {
    resume(cause);
    done?.();
  };
  nativeThen.call(promise, settled, settled);
}

/**
 * A promise that settles like the given one and resumes `cause`. It is a new promise because a
 * handler on the original would hide the app's unhandled rejection.
 * @param {Promise<any>} promise @param {Cause} cause
 * @param {(value: any) => void} onValue @param {(error: any) => void} onError
 */
export function carry(promise, cause, onValue, onError) {
  return nativeThen.call(
    promise,
    (value) => {
      resume(cause);
      onValue(value);
      return value;
    },
    (error) => {
      resume(cause);
      onError(error);
      throw error;
    },
  );
}
