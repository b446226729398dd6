// The pages that frames load. Outside a driven tab or the extension, nothing else tells their status.

import { current, known, tag } from "../core/cause.js";
import { emit } from "../core/emit.js";
import { now } from "../core/natives.js";
import { guarded } from "../core/patch.js";
import { begin } from "../core/work.js";
import { nextRequestId } from "./request.js";
import { SERVER_TIMING_NAME } from "../protocol.js";

const { listen } = guarded("frames");

/** @type {WeakMap<Element, {cause: Cause, method: string, began: number, done: () => void}>} */
const loading = new WeakMap();

/** @param {Element} frame @param {Cause} cause @param {string} method */
export function followFrame(frame, cause, method = "GET") {
  const earlier = loading.get(frame);
  earlier?.done();
  // A new `src` is told of twice, and the browser's word on it may carry no cause.
  const best = earlier?.cause.origin === cause.origin && !known() ? earlier.cause : cause;
  loading.set(frame, { cause: best, method, began: now(), done: begin(best, "frame load") });
}

/** A frame that is sandboxed, refused or of another origin cannot be read, but its page may have timed it. @param {any} frame @param {number} began */
function timingFromOutside(frame, began) {
  const entry = frame.ownerDocument.defaultView.performance.getEntriesByName(frame.src).at(-1);
  return entry?.responseEnd >= began ? entry : undefined;
}

/** @param {EventTarget} root */
export function tapFrameLoads(root) {
  listen(root, "load", (event) => {
    const frame = event.target;
    if (!("contentDocument" in frame)) return;
    const load = loading.get(frame);
    loading.delete(frame);
    load?.done();
    if (load) tag(event, load.cause);
    /** @type {PerformanceNavigationTiming | undefined} */
    const entry = frame.contentDocument ? frame.contentWindow.performance.getEntriesByType("navigation")[0] : load && timingFromOutside(frame, load.began);
    if (load && !frame.contentDocument && !entry?.responseStatus && frame.src.startsWith("http")) {
      emit("blind-spot", { kind: "frame-status", count: 1, url: frame.src }, load.cause);
    }
    if (!entry?.responseStatus || !entry.name.startsWith("http")) return;
    const method = entry.redirectCount ? "GET" : (load?.method ?? "GET");
    const answer = { status: entry.responseStatus, serverId: serverIdOf(entry) };
    emit("net.request", { id: nextRequestId(), initiator: "document", method, url: entry.name, ...answer }, load?.cause ?? current());
  });
}

/** @param {PerformanceNavigationTiming | undefined} entry */
export const serverIdOf = (entry) => entry?.serverTiming?.find(({ name }) => name === SERVER_TIMING_NAME)?.description;
