// The probe's home beside a page: boots Python once a host is there, and owns the socket.

import { bootProbe } from "./boot.js";
import { HostLink, admit } from "./router.js";

const RETRY_MS = 1000;

/** @type {HostLink | undefined} */
let host;
let portCount = 0;
let wake = () => {};

/** @param {{postMessage: (text: string) => void, onmessage: ((event: MessageEvent) => void) | null}} port */
function welcomePage(port) {
  const hear = admit(String(++portCount), (text) => port.postMessage(text), () => host);
  port.onmessage = ({ data }) => hear(data);
  wake();
}

/** Serve one host until it goes. @param {{port: number, token: string, runtime: string}} config */
async function serve(config) {
  const runtime = `http://127.0.0.1:${config.port}${config.runtime}`;
  const probe = await bootProbe(runtime, () => import(`${runtime}pyodide.mjs`));
  const socket = new WebSocket(`ws://127.0.0.1:${config.port}/page?token=${config.token}`);
  const own = (host = new HostLink("", (text) => socket.send(text)));
  socket.onmessage = ({ data }) => (own.isOpen ? own.fromHost(data) : own.open(probe, data));
  await new Promise((resolve) => (socket.onclose = resolve));
  own.close();
}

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
if ("onconnect" in scope) scope.onconnect = (/** @type {MessageEvent} */ event) => welcomePage(event.ports[0]);
else welcomePage(scope);
run();
