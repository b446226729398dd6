// Carries causes through timers and frames, and counts the laps of a loop.

import { acting } from "../core/acting.js";
import { current, enter, isLongLoop, isOfAction, known, newest, untraced } from "../core/cause.js";
import { eventful } from "../core/emit.js";
import { cancelLater, later, now } from "../core/natives.js";
import { guarded, wrap } from "../core/patch.js";
import { begin, otherWork } from "../core/work.js";

const { after } = guarded("timers");

const FRAME = -1;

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
  const run = parent.delay === delay ? (parent.run ?? 0) + 1 : 1;
  const longest = delay === 0 ? "zeroLaps" : "laps";
  return { ...parent, delay, run, [longest]: Math.max(parent[longest] ?? 0, run) };
}

/** Whether a chain comes round again. Its cause is then kept apart from the code that shares a timer or queue with it. @param {Cause} cause */
export const comesRound = (cause) => isLongLoop(cause) || (cause.laps ?? 0) > 2 || (Boolean(cause.delay) && (cause.run ?? 0) > 1);

/** A loop that is cleared and set again is still that loop; a debounce is not. @param {Function} callback @param {number} delay @param {boolean} repeats */
function rearmedLoop(callback, delay, repeats) {
  const by = known();
  return cleared.find(
    ({ by: clearer, timer }) =>
      clearer === by &&
      timer.delay === delay &&
      timer.repeats === repeats &&
      (repeats || comesRound(timer.cause) || (!isOfAction(timer.cause) && String(timer.callback) === String(callback))),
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

/** @param {Cause} cause @param {number} delay @param {Wire.WorkFacts} [ticks] of an interval */
const expect = (cause, delay, ticks) => begin(cause, clock.frozen ? "frozen timer" : ticks ? "interval" : "timer", delay, ticks);

/** Loops that have not come round since the action began, and so may yet pick up what it left. @returns {Wire.Scheduled[]} */
function standingTimers() {
  if (clock.frozen) return [];
  const isLoop = (/** @type {Timer} */ { cause, repeats }) => repeats || comesRound(cause) || !isOfAction(cause);
  return [...timers]
    .filter((timer) => timer.cause.origin !== newest() && timer.due - timer.delay < acting.startedAt && isLoop(timer))
    .map(({ due }) => ({ kind: "standing timer", trail: untraced(), dueMs: due - now() }));
}
otherWork.add(standingTimers);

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
      begin(parent, "text timer", delay); // It cannot be wrapped, so its end is not seen.
      return Reflect.apply(native, self, args);
    }
    const loop = rearmedLoop(callback, delay, repeats);
    const cause = loop ?? (repeats ? { ...parent, interval: true } : nextLap(parent, delay));
    let idleTicks = 0;
    const fire = () => {
      timer.done();
      if (repeats) {
        timer.due = (clock.frozen ? clock.time : now()) + Math.max(delay, 1);
        idleTicks = eventful.delete(cause) ? 0 : idleTicks + 1;
        timer.done = expect(cause, delay, { idleTicks });
      } else {
        forget(id);
      }
      enter(cause);
      Reflect.apply(callback, scope, rest);
    };
    const id = Reflect.apply(native, self, [fire, wait]);
    /** @type {Timer} */
    const timer = {
      cause,
      callback,
      delay,
      repeats,
      due: (clock.frozen ? clock.time : now()) + delay,
      fire,
      stop: () => clearNatively(id),
      done: repeats && !loop ? expect(parent, delay, { isFirstTick: true }) : expect(cause, delay, repeats ? {} : undefined),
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
