// The work that each cause has scheduled and that has not run yet. The probe says what is worth waiting for.
import { isLongLoop, isOfAction, newest } from "./cause.js";
import { noteLoss } from "./emit.js";
import { now } from "./natives.js";

const MAX_TRACKED = 5000;

/** @typedef {{cause: Cause, kind: Wire.Scheduling, due: number, facts?: Wire.WorkFacts | (() => Wire.WorkFacts)}} Work */

/** @type {Set<Work>} */
const open = new Set();
/** @type {Set<() => Wire.Scheduled[]>} Work that waits elsewhere, such as in a dedicated worker. */
export const otherWork = new Set();
/** @type {(cause: Cause) => void} */
let onChange = () => {};
let scheduled = { origin: "", count: 0 };

/** @param {typeof onChange} listener */
export function watchWork(listener) {
  onChange = listener;
}

/**
 * @param {Cause} cause @param {Work["kind"]} kind @param {number} delay @param {Work["facts"]} [facts]
 * @returns {() => void} marks the work as done
 */
export function begin(cause, kind, delay = 0, facts) {
  // An action's own loop may be a countdown or a slide, with the real work at its end.
  if (isLongLoop(cause) && !isOfAction(cause)) return () => {};
  if (cause.traced && cause.origin === newest()) scheduled = { origin: cause.origin, count: scheduledBy(cause.origin) + 1 };
  const work = { cause, kind, due: now() + delay, facts };
  if (open.size >= MAX_TRACKED) {
    const [oldest] = open;
    open.delete(oldest);
    noteLoss("work", oldest.cause);
  }
  open.add(work);
  return () => {
    if (open.delete(work)) onChange(cause);
  };
}

/** @param {string} origin */
export const scheduledBy = (origin) => (scheduled.origin === origin ? scheduled.count : 0);

/** @param {string[]} [origins] @returns {Wire.Scheduled[]} */
export function pending(origins) {
  const time = now();
  const isWanted = (/** @type {Cause} */ { origin }) => !origins || origins.includes(origin);
  const own = [...open]
    .filter(({ cause }) => isWanted(cause))
    .map(({ cause, kind, due, facts }) => ({ ...(typeof facts === "function" ? facts() : facts), kind, trail: cause, dueMs: due - time }));
  return [...own, ...[...otherWork].flatMap((list) => list()).filter(({ trail }) => isWanted(trail))];
}
