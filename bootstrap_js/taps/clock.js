// The test clock: holds the page's timers and its date, and moves them on request.

import { afterTask, now } from "../core/natives.js";
import { clock, restart, timers } from "./timers.js";

const MAX_FIRED = 10000;
let runningDate = Date;

function freeze() {
  clock.frozen = true;
  clock.time = now();
  for (const timer of timers) timer.stop();
  runningDate = Date; // On a stage it is not the browser's own.
  const offset = runningDate.now() - clock.time;
  const read = () => Math.round(offset + clock.time);
  window.Date = new Proxy(runningDate, {
    construct: (target, args, newTarget) => Reflect.construct(target, args.length ? args : [read()], newTarget),
    get: (target, key) => (key === "now" ? read : Reflect.get(target, key)),
  });
}

/** @param {number} ms */
async function advance(ms) {
  const end = clock.time + ms;
  for (let fired = 0; fired < MAX_FIRED; fired++) {
    const [next] = [...timers].filter((timer) => timer.due <= end).sort((a, b) => a.due - b.due);
    if (!next) break;
    clock.time = Math.max(clock.time, next.due);
    try {
      next.fire();
    } catch (error) {
      reportError(error);
    }
    await afterTask();
  }
  clock.time = end;
}

function thaw() {
  clock.frozen = false;
  window.Date = runningDate;
  for (const timer of timers) restart(timer, Math.max(0, timer.due - clock.time));
}

/** @param {{freeze?: boolean, advanceMs?: number, reset?: boolean}} request */
export async function setClock(request) {
  if ((request.freeze || request.advanceMs) && !clock.frozen) freeze();
  if (request.advanceMs) await advance(request.advanceMs);
  if ((request.reset || request.freeze === false) && clock.frozen) thaw();
  return { frozen: clock.frozen };
}
