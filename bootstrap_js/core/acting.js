// The action that the host is performing now, as the taps need to know it.

import { afterTask, later, nextFrame, now } from "./natives.js";

/** How long after an action the costlier observations go on. */
const WATCH_MS = 30000;
const FRAME_WAIT_MS = 200;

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
  /** @type {Promise<boolean> | null} The frame after the last real input, asked for as that came. */
  frame: null,
  /** How to answer a native dialog: "accept", "dismiss" or a prompt's text. */
  dialog: "dismiss",
  startedAt: -Infinity,
};

/** Set while a person's input is being recorded. */
export const person = {
  /** @type {((event: Event) => Cause | null) | null} Gives an event its cause, or null if the app must not get it. */
  notice: null,
  /** @type {((origin: string) => ((answer: unknown) => void) | undefined) | null} Who wants to know how a native dialog was answered. */
  asked: null,
};

export const actedLately = () => now() - acting.startedAt < WATCH_MS;

/** @returns {Promise<boolean>} whether a frame ran in time */
export function awaitFrame() {
  if (document.hidden) return afterTask().then(() => false);
  return new Promise((resolve) => {
    nextFrame(() => resolve(true));
    later(() => resolve(false), FRAME_WAIT_MS);
  });
}
