// The browser's own functions, taken before any tap or app can replace them.

export const later = globalThis.setTimeout.bind(globalThis);
export const cancelLater = globalThis.clearTimeout.bind(globalThis);
export const now = performance.now.bind(performance);
export const wallClock = Date.now.bind(Date);
export const nextFrame = globalThis.requestAnimationFrame?.bind(globalThis);
export const toJson = JSON.stringify;
export const postOnPort = MessagePort.prototype.postMessage;

const channel = new MessageChannel();
/** @type {(() => void)[]} */
const queued = [];
channel.port1.onmessage = () => queued.shift()?.();

/** Run in a new task; unlike a timer, it is not slowed in a hidden tab. @param {() => void} callback */
export function nextTask(callback) {
  queued.push(callback);
  postOnPort.call(channel.port2, null);
}

/** @returns {Promise<void>} */
export const afterTask = () => new Promise((resolve) => nextTask(resolve));

export const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint32Array(2)), (part) => part.toString(36)).join("");

export const fetchNatively = globalThis.fetch.bind(globalThis);
const readText = Response.prototype.text;

/** A request of our own, which no tap sees. @param {string} url */
export async function download(url) {
  const response = await fetchNatively(url, { signal: AbortSignal.timeout(3000) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return readText.call(response);
}
