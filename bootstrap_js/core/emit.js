// Hands events to the link, within a budget for each channel. Never throws.

import { current, newest } from "./cause.js";
import { later, now } from "./natives.js";

/** Events a second, for each channel and cause: a noisy poll cannot use up an action's share. */
const BUDGETS = /** @type {Record<string, number>} */ ({ net: 1000, signal: 500, dom: 100 });
const DEFAULT_BUDGET = 200;
const LOSS_REPORT_MS = 250;

/** @typedef {{type: string, origin: string, trace: Cause["trace"]} & Record<string, unknown>} RawEvent */
/** @type {(event: RawEvent) => void} */
let sink = () => {};
/** @type {Map<string, number>} */
const spent = new Map();
let spentSince = 0;
/** @type {Map<string, {channel: string, cause: Cause, dropped: number}>} */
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
    sink({ type: "truncated", origin: cause.origin, trace: cause.trace, channel, dropped });
  }
  losses.clear();
}

/** An action starts a second of its own, so that what it may emit does not depend on when it began. */
export function renewBudgets() {
  spent.clear();
  spentSince = now();
}

/** @param {string} type @param {Cause} cause */
function withinBudget(type, cause) {
  if (now() - spentSince > 1000) renewBudgets();
  // Logs and stream frames have channels of their own, so that they crowd out no error or request.
  const channel = type.startsWith("console.") || type === "net.stream" ? type : type.split(".")[0];
  const key = `${channel} ${cause.trace} ${cause.origin === newest() ? cause.origin : ""}`;
  const count = (spent.get(key) ?? 0) + 1;
  spent.set(key, count);
  if (count <= (BUDGETS[channel] ?? DEFAULT_BUDGET)) return true;
  if (!losses.size) later(reportLosses, LOSS_REPORT_MS);
  losses.set(key, { channel, cause, dropped: (losses.get(key)?.dropped ?? 0) + 1 });
  return false;
}

/**
 * @param {string} type
 * @param {object | (() => object)} data a function, if it costs something or can throw
 * @param {Cause} cause
 */
export function emit(type, data, cause = current()) {
  eventful.add(cause);
  if (!withinBudget(type, cause)) return;
  guard(type, () => {
    sink({ ...(typeof data === "function" ? data() : data), type, origin: cause.origin, trace: cause.trace });
  });
}

/** Keep a fault of ours away from the app. @template T @param {string} site @param {() => T} body */
export function guard(site, body) {
  try {
    return body();
  } catch (error) {
    if (site !== "sdk.failed") emit("sdk.failed", () => ({ site, message: String(error) }));
    return undefined;
  }
}
