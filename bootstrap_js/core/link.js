// This document's transport to the probe: numbered events out, requests for page facts in.

import { newest, setNewest } from "./cause.js";
import { emit, guard, lastWords, reportLosses, setSink } from "./emit.js";
import { extensionTransport, workerTransport } from "./transport.js";
import { later, nextTask, now, randomId, toJson } from "./natives.js";
import { listen } from "./patch.js";
import { watchWork } from "./work.js";

const HANDOVER_KEY = "__reticle_handover";
const HANDOVER_EVENTS = 100;
const HANDOVER_MS = 2000;

/** @typedef {{base: string, via: string, tab?: string}} LinkOptions */
/** @typedef {Record<string, (args: any) => unknown>} Operations */

export const link = {
  documentId: "",
  /** The number of this document's last event. */
  seq: 0,
  blocked: "",
  /** For a second bootstrap in this document. @type {(options: LinkOptions) => void} */
  offer() {},
};

/** The previous document's note. It is stored only between documents: no app or copied tab sees it. */
function takeHandover() {
  try {
    const note = sessionStorage.getItem(HANDOVER_KEY);
    sessionStorage.removeItem(HANDOVER_KEY);
    return note ? JSON.parse(note) : null;
  } catch {
    return null; // Storage is switched off.
  }
}

/** @param {LinkOptions} options @param {Operations} operations */
export function connect(options, operations) {
  const storeItem = Storage.prototype.setItem;
  /** @type {string[]} */
  const notes = [];
  /** @type {import("./transport.js").Transport | undefined} */
  let transport;
  /** @type {Record<string, unknown>[]} */
  const held = [];
  const post = (/** @type {Record<string, unknown>} */ message) => (transport ? transport.send(toJson(message)) : held.push(message));
  let gone = false;
  /** @type {{at: number, event: object}[]} */
  let tail = [];

  /** @param {object | null} handover */
  const hello = (handover) =>
    post({
      kind: "hello",
      document: link.documentId,
      url: location.href,
      title: document.title,
      via: options.via,
      tab: options.tab,
      ready: document.readyState !== "loading",
      hidden: document.hidden,
      focused: document.hasFocus(),
      build: BUILD,
      notes,
      seq: link.seq,
      handover,
    });

  function open() {
    link.documentId = `d${randomId()}`;
    link.seq = 0;
    gone = false;
    tail = [];
    setNewest(link.documentId, document.readyState === "complete" ? "lost" : "direct");
    hello(takeHandover());
  }

  function close() {
    for (const report of lastWords) report();
    reportLosses();
    emit("document.end", {});
    gone = true;
    post({ kind: "bye" });
    const events = tail.filter(({ at }) => now() - at < HANDOVER_MS).map(({ event }) => event);
    try {
      storeItem.call(sessionStorage, HANDOVER_KEY, toJson({ document: link.documentId, events }));
    } catch {
      // Storage is off or full: the host joins the documents by their navigation instead.
    }
  }

  /** @param {{id: number, op: string, args: unknown}} request */
  async function answer({ id, op, args }) {
    try {
      const result = operations[op](args);
      post({ kind: "reply", id, result: result instanceof Promise ? await result : result });
    } catch (error) {
      post({ kind: "reply", id, error: error instanceof Error ? error.message : String(error) });
    }
  }

  setSink((event) => {
    if (gone) return;
    const numbered = { ...event, seq: ++link.seq };
    post({ kind: "event", event: numbered });
    if (transport?.outlivesPage ?? true) return;
    // What is handed over rests in storage for a moment, so it carries no body and no page content.
    const kept = /^(net|error|nav|route|document)\./.test(event.type)
      ? { ...numbered, requestBody: undefined, responseBody: undefined, data: undefined }
      : { type: "truncated", channel: event.type.split(".")[0], dropped: 1, origin: event.origin, trace: event.trace, seq: link.seq };
    if (tail.push({ at: now(), event: kept }) > HANDOVER_EVENTS) tail.shift();
  });

  let nudging = false;
  watchWork((cause) => {
    if (nudging || cause.origin !== newest()) return;
    nudging = true;
    nextTask(() => {
      nudging = false;
      post({ kind: "nudge" });
    });
  });

  /** @param {string} text */
  function hear(text) {
    if (gone) return;
    if (text === "introduce") hello(null);
    else answer(JSON.parse(text));
  }

  /** @param {LinkOptions} chosen */
  function openTransport(chosen) {
    const tag = chosen.via === "middleware" ? document.currentScript : null;
    tag?.remove(); // A framework that hydrates the whole document must find only what it rendered.
    if (transport) return;
    if (tag?.dataset.note) notes.push(tag.dataset.note);
    options = chosen;
    const onBlocked = () => (link.blocked = "the page's content policy forbids the probe's worker");
    transport = chosen.via === "extension" ? extensionTransport(hear) : workerTransport(chosen.base, hear, onBlocked);
    for (const message of held.splice(0)) post(message.kind === "hello" ? { ...message, via: chosen.via } : message);
  }

  link.offer = openTransport;
  // The extension gives way to the page's own middleware, which knows its project.
  if (options.via === "extension") for (const type of ["readystatechange", "pagehide"]) listen(window, type, () => openTransport(options));
  else openTransport(options);
  open();
  listen(window, "pagehide", close);
  listen(window, "pageshow", (event) => {
    if (!event.persisted) return;
    open();
    later(() => guard("pageshow", () => emit("document.ready", { url: location.href, title: document.title, restored: true })));
  });
}
