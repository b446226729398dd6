// The two ways from a document to the probe: a worker of its own origin, or the extension.

import { FROM_PAGE, TO_PAGE } from "../extension/events.js";
import { postOnPort } from "./natives.js";

/** @typedef {{send: (text: string) => void, outlivesPage: boolean}} Transport */

/** @param {string} address */
function trusted(address) {
  try {
    const { trustedTypes } = /** @type {Scope} */ (window);
    return trustedTypes?.createPolicy("reticle", { createScriptURL: () => address }).createScriptURL("") ?? address;
  } catch {
    return address; // The page lists its policies. A plain address still works unless it also enforces them.
  }
}

/** Taken now, because the taps may be in place by the time that a transport opens. */
const [NativeSharedWorker, NativeWorker, NativeEvent] = [globalThis.SharedWorker, Worker, CustomEvent];
const postToWorker = Worker.prototype.postMessage;
const dispatch = dispatchEvent.bind(window);

/** @param {string} base @param {(text: string) => void} hear @param {() => void} onBlocked @returns {Transport} */
export function workerTransport(base, hear, onBlocked) {
  const url = trusted(`${location.origin}${base}worker.js?v=${BUILD}`);
  let outlivesPage = false;
  const options = {
    type: /** @type {const} */ ("module"),
    name: "reticle",
    get extendedLifetime() {
      return (outlivesPage = true);
    },
  };
  const worker = NativeSharedWorker ? new NativeSharedWorker(url, options) : new NativeWorker(url, options);
  const [port, post] = "port" in worker ? [worker.port, postOnPort] : [worker, postToWorker];
  worker.addEventListener("error", onBlocked);
  port.onmessage = (/** @type {MessageEvent} */ { data }) => hear(data);
  return { send: (text) => Reflect.apply(post, port, [text]), outlivesPage };
}

/** @param {(text: string) => void} hear @returns {Transport} */
export function extensionTransport(hear) {
  addEventListener(TO_PAGE, (event) => hear(/** @type {CustomEvent} */ (event).detail));
  return { send: (detail) => void dispatch(new NativeEvent(FROM_PAGE, { detail })), outlivesPage: true };
}
