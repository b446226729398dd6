// Hands events to the link, within a budget for each channel. Never throws.
import { BUDGETS, CHANNEL_OF, DEFAULT_BUDGET } from "../protocol.js";
import { current, isLongLoop, newest } from "./cause.js";
import { later, now } from "./natives.js";

const LOSS_REPORT_MS = 250;

/** @type {(event: Wire.PageEvent, cause: Cause) => void} */
let sink = () => {};
/** @type {Map<string, number>} */
const spent = new Map();
let spentSince = 0;
/** @type {Map<string, {channel: Wire.Channel, cause: Cause, dropped: number}>} */
const losses = new Map();
/** @type {WeakSet<Cause>} Causes that have led to an event. */
export const eventful = new WeakSet();

/** @param {typeof sink} receiver */
export function setSink(receiver) {
  sink = receiver;
}

/** @type {Set<() => void>} What must be reported now, if the page is leaving. */
export const lastWords = new Set();

export function reportLosses() {
  for (const { channel, cause, dropped } of losses.values()) {
    sink({ type: "truncated", channel, dropped }, cause);
  }
  losses.clear();
}

/** An action starts a second of its own, so that what it may emit does not depend on when it began. */
export function renewBudgets() {
  spent.clear();
  spentSince = now();
}

/** A noisy loop, or an earlier action, cannot use up an action's share. @param {Wire.Channel} channel @param {Cause} cause */
const shareOf = (channel, cause) => `${channel} ${cause.traced} ${isLongLoop(cause)} ${cause.origin === newest() ? cause.origin : ""}`;

/** @param {Wire.Channel} channel @param {Cause} cause */
export function noteLoss(channel, cause) {
  const share = shareOf(channel, cause);
  if (!losses.size) later(reportLosses, LOSS_REPORT_MS);
  losses.set(share, { channel, cause, dropped: (losses.get(share)?.dropped ?? 0) + 1 });
}

/** @param {Wire.Channel} channel @param {Cause} cause */
function withinBudget(channel, cause) {
  if (now() - spentSince > 1000) renewBudgets();
  const share = shareOf(channel, cause);
  const count = (spent.get(share) ?? 0) + 1;
  spent.set(share, count);
  return count <= (BUDGETS[channel] ?? DEFAULT_BUDGET);
}

/**
 * @template {keyof Wire.EventsByType} T
 * @param {T} type
 * @param {Omit<Wire.EventsByType[T], "type"> | (() => Omit<Wire.EventsByType[T], "type">)} data a function, if it costs something or can throw
 * @param {Cause} cause
 */
export function emit(type, data, cause = current()) {
  const channel = CHANNEL_OF[type];
  eventful.add(cause);
  if (!withinBudget(channel, cause)) return noteLoss(channel, cause);
  try {
    sink(/** @type {any} */ ({ ...(typeof data === "function" ? data() : data), type }), cause);
  } catch {
    noteLoss(channel, cause);
  }
}
