// The action that the host is performing now, as the taps need to know it.

import { now } from "./natives.js";

/** How long after an action the costlier observations go on. */
const WATCH_MS = 30000;

export const acting = {
  /** @type {Cause | null} Set from just before the input until a frame after it. */
  cause: null,
  /** Whether the browser itself delivers the input. */
  real: false,
  /** @type {Element | null} Where a real press must land. */
  aimedAt: null,
  /** Set when that press landed elsewhere, and was kept from the app. */
  missed: false,
  /** @type {Event[]} */
  events: [],
  /** How to answer a native dialog: "accept", "dismiss" or a prompt's text. */
  dialog: "dismiss",
  startedAt: -Infinity,
};

export const actedLately = () => now() - acting.startedAt < WATCH_MS;
