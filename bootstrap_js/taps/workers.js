// The page's side of a dedicated worker: relays what the tap inside it reports.

import { current, tag, untraced } from "../core/cause.js";
import { emit } from "../core/emit.js";
import { later, now } from "../core/natives.js";
import { guarded } from "../core/patch.js";
import { begin, otherWork } from "../core/work.js";

const { after, afterNew, listen } = guarded("workers");

/** How long a worker's tap gets to announce itself before the worker counts as untapped. */
const ANNOUNCE_MS = 1000;
const REMEMBERED = 500;

/** @type {WeakMap<Worker, {posted: () => void, ended: () => void}>} */
const followed = new WeakMap();

/** Inside a worker, an origin is the number of the message that started the work; 0 is its start-up. @param {Worker} worker */
function follow(worker) {
  const causes = new Map([[0, current()]]);
  /** @type {Map<number, () => void>} Messages that the worker has not handled yet. */
  const unhandled = new Map([[0, begin(current(), "worker")]]);
  let posted = 0;
  /** @type {"unknown" | "tapped" | "untapped"} */
  let sight = "unknown";
  /** @type {Cause | null} */
  let replying = null;
  /** @type {Wire.Scheduled[]} */
  let work = [];
  let workAt = 0;

  /** @param {Cause} inner @returns {Cause} */
  function outer(inner) {
    const { origin, traced, interval, laps = 0, zeroLaps = 0 } = causes.get(Number(inner.origin)) ?? { origin: "earlier", traced: true };
    const loops = { laps: Math.max(laps, inner.laps ?? 0), zeroLaps: Math.max(zeroLaps, inner.zeroLaps ?? 0) };
    return { origin, traced: traced && inner.traced, interval: interval || inner.interval, ...loops };
  }

  const listWork = () => work.map((item) => ({ ...item, trail: outer(item.trail), dueMs: item.dueMs - (now() - workAt) }));

  /** @param {number} handled */
  function release(handled) {
    for (const [number, done] of unhandled) {
      if (number > handled) continue;
      if (sight === "untapped") emit("blind-spot", { kind: "untapped-worker", count: 1 }, causes.get(number));
      unhandled.delete(number);
      done();
    }
  }
  function giveUp() {
    if (sight === "unknown") sight = "untapped";
    if (sight === "untapped") release(Infinity);
  }

  later(giveUp, ANNOUNCE_MS);
  listen(worker, "error", () => (sight === "tapped" ? release(Infinity) : giveUp()));
  listen(worker, "message", (event) => {
    const report = event.data?.__reticle;
    if (!report) {
      giveUp();
      tag(event, replying ?? untraced());
      replying = null;
      return;
    }
    event.stopImmediatePropagation();
    if (sight === "unknown") sight = "tapped";
    if (sight === "untapped") return; // A tap that came late has missed messages, and counts wrongly.
    if (report.event) emit(report.event.type, report.event, outer(report.trail));
    if (report.replying) replying = outer(report.replying);
    if (report.work) {
      [work, workAt] = [report.work, now()];
      otherWork[work.length ? "add" : "delete"](listWork);
      release(report.handled);
    }
  });
  followed.set(worker, {
    posted() {
      causes.set(++posted, current());
      if (posted > REMEMBERED) causes.delete(posted - REMEMBERED);
      unhandled.set(posted, begin(current(), "worker"));
      if (sight === "untapped") release(Infinity);
    },
    ended() {
      otherWork.delete(listWork);
      release(Infinity);
    },
  });
}

/** @param {Scope} scope */
export function tapWorkers(scope) {
  afterNew(scope, "Worker", follow);
  after(scope.Worker.prototype, "postMessage", (_result, worker) => followed.get(worker)?.posted());
  after(scope.Worker.prototype, "terminate", (_result, worker) => followed.get(worker)?.ended());

  const reportUnseen = () => emit("blind-spot", { kind: "untapped-worker", count: 1 });
  /** @type {WeakSet<MessagePort>} */
  const sharedPorts = new WeakSet();
  afterNew(scope, "SharedWorker", (worker) => sharedPorts.add(worker.port));
  after(scope.MessagePort.prototype, "postMessage", (_result, port) => sharedPorts.has(port) && reportUnseen());
  after(scope.ServiceWorker?.prototype, "postMessage", reportUnseen);
}
