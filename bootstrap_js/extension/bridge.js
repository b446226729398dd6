// Carries text between the page's world and the extension's worker. It reads none of it.

import { FROM_PAGE, TO_PAGE } from "./events.js";

const RETRY_MS = 250;

/** @type {any} */
let port = null;

/** @param {string} detail */
const toPage = (detail) => dispatchEvent(new CustomEvent(TO_PAGE, { detail }));

function connect() {
  port = chrome.runtime.connect();
  port.onMessage.addListener(toPage);
  port.onDisconnect.addListener(() => {
    void chrome.runtime.lastError;
    port = null;
    // The worker was stopped. The host finds what was said meanwhile as a gap in the numbers.
    setTimeout(() => chrome.runtime?.id && toPage("introduce"), RETRY_MS);
  });
}

addEventListener(FROM_PAGE, (event) => {
  const { detail } = /** @type {CustomEvent} */ (event);
  if (typeof detail !== "string" || !chrome.runtime?.id) return;
  if (!port) connect();
  port.postMessage(detail);
});
// The back-forward cache closes the port without a word.
addEventListener("pageshow", (event) => event.persisted && (port = null), true);
