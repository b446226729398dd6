// Carries causes through timers and frames, and tells polls from one-off work.

import { current, enter, isOfAction, known } from "../core/cause.js";
import { eventful } from "../core/emit.js";
import { cancelLater, later, now } from "../core/natives.js";
import { after, wrap } from "../core/patch.js";
import { begin } from "../core/work.js";

const POLL_LAPS = 3;
/** Promise libraries chain zero-delay timers, so those get far longer before they count as a loop. */
const ZERO_DELAY_LAPS = 50;
/** An interval that has done nothing for this many ticks is a watchdog, such as a focus trap. */
const IDLE_TICKS = 5;
const FRAME = -1;
/** Code that is given as text cannot be wrapped, so its run is allowed for. */
const UNSEEN_RUN_MS = 50;

/**
 * @typedef {object} Timer
 * @property {Cause} cause
 * @property {Function} callback
 * @property {number} delay
 * @property {boolean} repeats
 * @property {number} due on the test clock while that is frozen
 * @property {() => void} fire
 * @property {() => void} stop stops the browser's own timer
 * @property {() => void} done
 */
/** @type {Set<Timer>} */
export const timers = new Set();
export const clock = { frozen: false, time: 0 };

/** @type {{by: Cause, timer: Timer}[]} Timers cleared lately, and by whom. */
let cleared = [];

/** @param {Cause} parent @param {number} delay @returns {Cause} */
function nextLap(parent, delay) {
  if (delay === 0 && parent.delay) return parent;
  const laps = parent.delay === delay ? (parent.laps ?? 0) + 1 : 1;
  const loops = laps >= (delay === 0 ? ZERO_DELAY_LAPS : POLL_LAPS);
  return { origin: parent.origin, trace: loops ? "poll" : parent.trace, delay, laps };
}

/** @param {Cause} cause */
export const isPoll = (cause) => cause.trace === "poll" || (Boolean(cause.delay) && (cause.laps ?? 0) > 1);

/** A poll that is cleared and set again is still that poll; a debounce is not. @param {Function} callback @param {number} delay @param {boolean} repeats */
function rearmedPoll(callback, delay, repeats) {
  const by = known();
  return cleared.find(
    ({ by: clearer, timer }) =>
      clearer === by &&
      timer.delay === delay &&
      timer.repeats === repeats &&
      (repeats || isPoll(timer.cause) || (!isOfAction(timer.cause) && String(timer.callback) === String(callback))),
  )?.timer.cause;
}

/** Let the browser run a timer again after the test clock held it. @param {Timer} timer @param {number} delay */
export function restart(timer, delay) {
  const id = later(() => {
    if (timer.repeats) restart(timer, timer.delay);
    timer.fire();
  }, delay);
  timer.due = now() + delay;
  timer.stop = () => cancelLater(id);
}

/** @param {Cause} cause @param {number} delay */
const expect = (cause, delay) => begin(cause, clock.frozen ? "frozen timer" : "timer", delay);

/** @param {Scope} scope */
function tapTimeouts(scope) {
  const clearNatively = scope.clearTimeout.bind(scope);
  /** @type {Map<unknown, Timer>} */
  const byId = new Map();

  /** @param {boolean} repeats @returns {import("../core/patch.js").Around} */
  const schedule = (repeats) => (native, self, args) => {
    const [callback, wait, ...rest] = args;
    const delay = typeof wait === "object" ? 0 : Math.max(0, wait | 0);
    const parent = current();
    if (typeof callback !== "function") {
      begin(parent, "timer", delay, UNSEEN_RUN_MS);
      return Reflect.apply(native, self, args);
    }
    const poll = rearmedPoll(callback, delay, repeats);
    const cause = poll ?? (repeats ? { ...parent, trace: /** @type {const} */ ("poll") } : nextLap(parent, delay));
    let idleTicks = 0;
    const fire = () => {
      timer.done();
      if (repeats) {
        timer.due = (clock.frozen ? clock.time : now()) + Math.max(delay, 1);
        idleTicks = eventful.delete(cause) ? 0 : idleTicks + 1;
        if (idleTicks < IDLE_TICKS) timer.done = expect(cause, delay);
      } else {
        forget(id);
      }
      enter(cause);
      Reflect.apply(callback, scope, rest);
    };
    const id = Reflect.apply(native, self, [fire, wait]);
    // An action waits for the first tick of its interval, which may be its only one.
    const waiter = repeats && !poll && isOfAction(parent) ? parent : cause;
    /** @type {Timer} */
    const timer = {
      cause,
      callback,
      delay,
      repeats,
      due: (clock.frozen ? clock.time : now()) + delay,
      fire,
      stop: () => clearNatively(id),
      done: expect(waiter, delay),
    };
    if (clock.frozen) timer.stop();
    timers.add(timer);
    byId.set(id, timer);
    return id;
  };

  /** @param {unknown} id */
  function forget(id) {
    const timer = byId.get(id);
    if (timer) timers.delete(timer);
    byId.delete(id);
    timer?.done();
    return timer;
  }

  wrap(scope, "setTimeout", schedule(false));
  wrap(scope, "setInterval", schedule(true));
  for (const name of ["clearTimeout", "clearInterval"]) {
    after(scope, name, (_result, _self, [id]) => {
      const timer = forget(typeof id === "string" ? Number(id) : id);
      const by = known();
      timer?.stop();
      if (timer && by) cleared = [...cleared.slice(-15), { by, timer }];
    });
  }
  scope.addEventListener("pagehide", (event) => event.persisted || [...byId.keys()].forEach(forget));
}

/** @param {Scope} scope @param {string} request @param {string} cancel */
function tapFrames(scope, request, cancel) {
  /** @type {Map<unknown, () => void>} */
  const waiting = new Map();
  const finish = (/** @type {unknown} */ id) => {
    waiting.get(id)?.();
    waiting.delete(id);
  };
  wrap(scope, request, (native, self, args) => {
    const [callback, ...rest] = args;
    if (typeof callback !== "function") return Reflect.apply(native, self, args);
    const cause = nextLap(current(), FRAME);
    const run = (/** @type {unknown} */ time) => {
      finish(id);
      enter(cause);
      callback(time);
    };
    const id = Reflect.apply(native, self, [run, ...rest]);
    // A hidden tab runs no frames, so none is waited for there.
    if (!scope.document?.hidden) waiting.set(id, begin(cause, "frame"));
    return id;
  });
  after(scope, cancel, (_result, _self, [id]) => finish(id));
}

/** @param {Scope} scope */
export function tapTimers(scope) {
  tapTimeouts(scope);
  tapFrames(scope, "requestAnimationFrame", "cancelAnimationFrame");
  tapFrames(scope, "requestIdleCallback", "cancelIdleCallback");
}
