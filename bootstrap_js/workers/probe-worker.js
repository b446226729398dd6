// The probe's home: boots Python once a host is there, and carries text between it, pages and host.

import { bootProbe } from "./boot.js";

const RETRY_MS = 1000;
const MAX_WAITING_CHARS = 8_000_000;

/** @typedef {{postMessage: (text: string) => void, onmessage: ((event: MessageEvent) => void) | null}} Port */
/** @type {Map<string, Port>} */
const ports = new Map();
/** @type {[string, string][]} What pages said while no host listened, oldest first. */
const waiting = [];
let waitingChars = 0;
let portCount = 0;
/** @type {Promise<import("./boot.js").Probe> | null} */
let booting = null;
/** @type {((from: string, text: string) => void) | null} */
let deliver = null;

/** @param {Port} port */
function admit(port) {
  const name = String(++portCount);
  ports.set(name, port);
  port.onmessage = ({ data }) => {
    if (deliver) return deliver(name, data);
    waiting.push([name, data]);
    waitingChars += data.length;
    // The host finds the gap in the events' numbers.
    while (waitingChars > MAX_WAITING_CHARS) waitingChars -= waiting.shift()?.[1].length ?? 0;
  };
  if (!deliver) wake();
  // A document that comes back from the back-forward cache speaks on its old port.
  if (ports.size > 200) ports.delete(/** @type {string} */ (ports.keys().next().value));
}

/** Serve one host until it goes. @param {{port: number, token: string, runtime: string}} config */
async function serve(config) {
  booting ??= bootProbe(`http://127.0.0.1:${config.port}${config.runtime}`);
  const probe = await booting.catch((error) => {
    booting = null;
    throw error;
  });
  const socket = new WebSocket(`ws://127.0.0.1:${config.port}/page?token=${config.token}`);
  /** @param {string} from @param {string} text */
  function relay(from, text) {
    for (const line of probe(from, text).split("\n").filter(Boolean)) {
      const gap = line.indexOf(" ");
      const [to, message] = [line.slice(0, gap), line.slice(gap + 1)];
      if (to === "host") socket.send(message);
      else ports.get(to)?.postMessage(message);
    }
  }
  socket.onmessage = ({ data }) => {
    relay("host", data);
    if (deliver) return;
    deliver = relay;
    waitingChars = 0;
    for (const [from, text] of waiting.splice(0)) relay(from, text);
    for (const port of ports.values()) port.postMessage("introduce");
  };
  await new Promise((resolve) => (socket.onclose = resolve));
  deliver = null;
}

let wake = () => {};

async function run() {
  for (;;) {
    try {
      const config = await (await fetch(new URL("config", location.href), { cache: "no-store" })).json();
      if (config.port) await serve(config);
    } catch (error) {
      console.warn("Reticle could not reach its host:", error);
    }
    await new Promise((resolve) => {
      wake = () => resolve(null);
      setTimeout(wake, RETRY_MS);
    });
  }
}

const scope = /** @type {any} */ (globalThis);
if ("onconnect" in scope) scope.onconnect = (/** @type {MessageEvent} */ event) => admit(event.ports[0]);
else admit(scope);
run();
