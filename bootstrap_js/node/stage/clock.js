// Moves this process's date to that of its stage. Timers, `performance.now` and the agent's own clock stay as they are.

import { openSync, readSync } from "node:fs";
import { moveDates } from "../../moved-dates.js";
import { wallMs } from "../setup.js";

/** The stage changes the offset in place, and only while the app is idle. */
const FRESH_MS = 2;

/** @param {string} file holds the distance from the real time, as milliseconds in decimal */
export function holdClock(file) {
  const [descriptor, digits] = [openSync(file, "r"), Buffer.alloc(32)];
  let [offset, readAt] = [0, 0];
  moveDates(() => {
    const real = wallMs();
    if (Math.abs(real - readAt) > FRESH_MS) {
      const given = Number.parseInt(digits.toString("latin1", 0, readSync(descriptor, digits, 0, digits.length, 0)));
      [offset, readAt] = [Number.isNaN(given) ? offset : given, real];
    }
    return real + offset;
  });
}
