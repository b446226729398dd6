// This document's transport to the probe: numbered events out, requests for page facts in.

import { isLongLoop, newest, setNewest, untraced } from "./cause.js";
import { emit, lastWords, reportLosses, setSink } from "./emit.js";
import { extensionTransport, workerTransport } from "./transport.js";
import { later, nextTask, now, randomId, toJson } from "./natives.js";
import { guarded } from "./patch.js";
import { watchWork } from "./work.js";
import { CHANNEL_OF, WIRE_VERSION } from "../protocol.js";

const { guard, listen } = guarded("probe");

const HANDOVER_KEY = "__reticle_handover";
const HANDOVER_EVENTS = 100;
const HANDOVER_MS = 2000;

/** @typedef {{base: string, via: Wire.Via, tab?: string}} LinkOptions */

export const link = {
  documentId: "",
  /** The number of this document's last event. */
  seq: 0,
  lastEventAt: 0,
  blocked: "",
  /** For a second bootstrap in this document. @type {(options: LinkOptions) => void} */
  offer() {},
  /** @type {(message: Wire.RawInput) => void} */
  tell() {},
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

/** What is handed over rests in storage for a moment, so it carries no body and no page content. @param {Wire.PageEvent} event @returns {Wire.PageEvent} */
function forStorage(event) {
  if (!/^(net|error|nav|route|document)\./.test(event.type)) return { type: "truncated", channel: CHANNEL_OF[event.type], dropped: 1 };
  const cut = "responseBody" in event && Boolean(event.responseBody);
  return /** @type {any} */ ({ ...event, requestBody: undefined, responseBody: undefined, responseCut: cut, data: undefined });
}

/** @param {LinkOptions} options @param {Wire.Operations} operations */
export function connect(options, operations) {
  const storeItem = Storage.prototype.setItem;
  /** @type {string[]} */
  const notes = [];
  /** @type {import("./transport.js").Transport | undefined} */
  let transport;
  /** @type {Wire.PageMessage[]} */
  const held = [];
  const post = (/** @type {Wire.PageMessage} */ message) => (transport ? transport.send(toJson(message)) : held.push(message));
  let gone = false;
  /** @type {{at: number, said: Wire.Said}[]} */
  let tail = [];
  /** @type {Map<Wire.Tap, Wire.TapFailure>} */
  const failedTaps = new Map();
  const repeatFailures = () => failedTaps.forEach((failure) => emit("sdk.failed", failure, untraced()));

  /** @param {Wire.PageNote | null} handover */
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
      wire: WIRE_VERSION,
      notes,
      seq: link.seq,
      handover,
    });

  function open() {
    link.documentId = `d${randomId()}`;
    link.seq = 0;
    gone = false;
    tail = [];
    setNewest(link.documentId, document.readyState !== "complete");
    hello(takeHandover());
    repeatFailures();
  }

  function close() {
    for (const report of lastWords) report();
    reportLosses();
    emit("document.end", {});
    gone = true;
    post({ kind: "bye" });
    /** @type {Wire.PageNote} */
    const note = { document: link.documentId, said: tail.filter(({ at }) => now() - at < HANDOVER_MS).map(({ said }) => said) };
    try {
      storeItem.call(sessionStorage, HANDOVER_KEY, toJson(note));
    } catch {
      // Storage is off or full: the host joins the documents by their navigation instead.
    }
  }

  /** @param {{id: number, op: keyof Wire.Operations, args: any}} request */
  async function answer({ id, op, args }) {
    try {
      const result = operations[op](args);
      post({ kind: "reply", id, result: result instanceof Promise ? await result : result });
    } catch (error) {
      post({ kind: "reply", id, error: error instanceof Error ? error.message : String(error) });
    }
  }

  setSink((event, trail) => {
    if (gone) return;
    if (event.type === "sdk.failed" && event.standing) failedTaps.set(event.tap, event);
    const seq = ++link.seq;
    link.lastEventAt = now();
    post({ kind: "event", seq, trail, event });
    if (transport?.outlivesPage ?? true) return;
    if (tail.push({ at: now(), said: { seq, trail, event: forStorage(event) } }) > HANDOVER_EVENTS) tail.shift();
  });

  let nudging = false;
  watchWork((cause) => {
    if (nudging || cause.origin !== newest() || isLongLoop(cause)) return;
    nudging = true;
    nextTask(() => {
      nudging = false;
      post({ kind: "nudge" });
    });
  });

  /** @param {string} text */
  function hear(text) {
    if (gone) return;
    if (text !== "introduce") return void answer(JSON.parse(text));
    hello(null);
    repeatFailures();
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
  link.tell = post;
  // The extension gives way to the page's own middleware, which knows its project.
  if (options.via === "extension") for (const type of ["readystatechange", "pagehide"]) listen(window, type, () => openTransport(options));
  else openTransport(options);
  open();
  listen(window, "pagehide", close);
  listen(window, "pageshow", (event) => {
    if (!event.persisted) return;
    open();
    later(() => guard(() => emit("document.ready", { url: location.href, title: document.title, restored: true })));
  });
}
