// Runs ahead of an app's dedicated worker, and reports to the page through the worker's own channel.

import { current, setNewest, tag } from "../core/cause.js";
import { setSink } from "../core/emit.js";
import { nextTask } from "../core/natives.js";
import { guarded, install, wrap } from "../core/patch.js";
import { pending, watchWork } from "../core/work.js";
import { tapAwaited } from "../taps/awaited.js";
import { tapConsole } from "../taps/console.js";
import { placeRejections, rejectionsReported, tapErrors } from "../taps/errors.js";
import { tapFetch } from "../taps/fetch.js";
import { tapIndexedDb } from "../taps/indexeddb.js";
import { tapPromises } from "../taps/promises.js";
import { tapSockets } from "../taps/sockets.js";
import { tapTimers } from "../taps/timers.js";
import { tapWorkers } from "../taps/workers.js";
import { tapXhr } from "../taps/xhr.js";

const { listen } = guarded("workers");

/** @type {[Wire.Tap, (scope: Scope) => void][]} */
const TAPS = [
  ["timers", tapTimers], ["promises", tapPromises], ["awaited", tapAwaited], ["errors", tapErrors], ["console", tapConsole],
  ["fetch", tapFetch], ["xhr", tapXhr], ["sockets", tapSockets], ["indexeddb", tapIndexedDb], ["workers", tapWorkers],
];

/** @param {Scope} scope */
function tapWorker(scope) {
  const post = /** @type {(message: unknown) => void} */ (scope.postMessage.bind(scope));
  const tell = (/** @type {object} */ report) => post({ __reticle: report });
  let handled = 0;
  let queued = false;
  // Always from a later task, so that the page never sees a gap between two pieces of work.
  function reportWork() {
    if (queued) return;
    queued = true;
    nextTask(async () => {
      queued = false;
      const report = { work: pending(), handled };
      await rejectionsReported();
      tell(report);
    });
  }

  tell({});
  setNewest("0", true);
  setSink((event, trail) => tell({ event, trail }));
  watchWork(reportWork);
  listen(scope, "message", (event) => {
    const origin = String(++handled);
    setNewest(origin);
    tag(event, { origin, traced: true });
    reportWork();
  });
  wrap(scope, "postMessage", (native, self, args) => {
    tell({ replying: current() });
    return Reflect.apply(native, self, args);
  });
  wrap(scope, "close", (native, self, args) => {
    tell({ work: [], handled: Infinity });
    return Reflect.apply(native, self, args);
  });
  for (const [name, tap] of TAPS) install(name, () => tap(scope));
  placeRejections(() => handled > 0);
  reportWork();
}

const INSTALLED = Symbol.for("reticle");
if (!(INSTALLED in globalThis)) {
  Object.defineProperty(globalThis, INSTALLED, { value: true });
  tapWorker(/** @type {Scope} */ (globalThis));
}
