// The work that each cause has scheduled and that has not run yet.

import { isOfAction, newest } from "./cause.js";
import { now } from "./natives.js";

const MAX_TRACKED = 5000;
const MAX_REPORTED = 200;

/** @typedef {{cause: Cause, kind: string, due: number, expires: number, id?: string}} Work */
/** @type {Set<Work>} */
const open = new Set();
/** @type {Set<() => PendingWork[]>} Work that waits elsewhere, such as in a dedicated worker. */
export const otherWork = new Set();
/** @type {(cause: Cause) => void} */
let onChange = () => {};
let scheduled = { origin: "", count: 0 };

/** @param {typeof onChange} listener */
export function watchWork(listener) {
  onChange = listener;
}

/**
 * @param {Cause} cause @param {string} kind @param {number} delay
 * @param {number} patience how long past its time to wait for work whose end may never be seen
 * @param {string} [id] of a request
 * @returns {() => void} marks the work as done
 */
export function begin(cause, kind, delay = 0, patience = Infinity, id) {
  // An action's own loop may be a countdown or a slide, with the real work at its end.
  if (cause.trace === "poll" && !isOfAction(cause)) return () => {};
  if (cause.trace === "direct" && cause.origin === newest()) {
    scheduled = { origin: cause.origin, count: scheduledBy(cause.origin) + 1 };
  }
  const due = now() + delay;
  const work = { cause, kind, due, expires: due + patience, id };
  if (open.size >= MAX_TRACKED) open.delete(/** @type {Work} */ (open.values().next().value));
  open.add(work);
  return () => {
    if (open.delete(work)) onChange(cause);
  };
}

/** @param {string} origin */
export const scheduledBy = (origin) => (scheduled.origin === origin ? scheduled.count : 0);

/** @param {string[]} [origins] @returns {PendingWork[]} soonest first */
export function pending(origins) {
  const time = now();
  for (const work of open) if (work.expires < time) open.delete(work);
  const own = [...open].map(({ cause: { origin, trace }, kind, due, id }) => ({
    origin,
    trace,
    kind,
    id,
    dueMs: Math.max(0, due - time),
  }));
  return [...own, ...[...otherWork].flatMap((list) => list())]
    .filter((work) => !origins || origins.includes(work.origin))
    .sort((a, b) => a.dueMs - b.dueMs)
    .slice(0, MAX_REPORTED);
}
