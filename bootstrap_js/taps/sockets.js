// WebSocket and server-sent event frames. What a server pushes is untraced.

import { current, isOfAction, tagEvents, untraced } from "../core/cause.js";
import { emit } from "../core/emit.js";
import { wallClock } from "../core/natives.js";
import { guarded, wrap } from "../core/patch.js";
import { kindOf } from "../core/serialize.js";
import { begin } from "../core/work.js";
import { nextRequestId, textFrame } from "./request.js";
import { MAX_FRAME } from "../protocol.js";

const { after, afterNew, listen } = guarded("sockets");

const NEVER_OPENED = "it could not be opened";

export const sockets = { wereOpened: false };

/** @type {WeakSet<object>} */
const closedByApp = new WeakSet();
/** @type {WeakMap<object, () => void>} */
const awaitingAnswer = new WeakMap();
/** @type {WeakMap<object, (type: string) => void>} */
const followers = new WeakMap();
/** @type {WeakMap<object, string>} */
const ids = new WeakMap();
/** What tells the host which of the server's sockets this is, with nothing added to the wire. @type {WeakMap<object, {from: number, to: number, sent: number}>} */
const openings = new WeakMap();

/** When the newest `send` was called. By the time that it returns, the server may have the frame. */
let sendingAt = 0;

/** @param {object} socket */
function numbered(socket) {
  const opening = openings.get(socket);
  return opening && { sent: { number: ++opening.sent, at: sendingAt, openedFrom: opening.from, openedTo: opening.to } };
}

/** @param {any} frame */
function describeFrame(frame) {
  if (typeof frame === "string") return textFrame(frame);
  const view = kindOf(frame) === "ArrayBuffer" ? new Uint8Array(frame) : frame;
  if (!ArrayBuffer.isView(view)) return {};
  return { binary: btoa(String.fromCharCode(...new Uint8Array(view.buffer, view.byteOffset, Math.min(view.byteLength, MAX_FRAME)))) };
}

/** @param {WebSocket | EventSource} socket @param {"ws" | "sse"} transport @param {Wire.Stream["direction"]} direction @param {unknown} [frame] @param {string} [name] */
function report(socket, transport, direction, frame, name) {
  const protocol = "protocol" in socket ? socket.protocol : undefined;
  const sent = direction === "out" ? numbered(socket) : undefined;
  emit("net.stream", () => ({ transport, direction, url: socket.url, protocol, name, lineId: ids.get(socket), ...sent, ...describeFrame(frame) }));
}

/** @param {WebSocket | EventSource} socket @param {"ws" | "sse"} transport @param {string} error @param {Cause} cause */
function reportFailure(socket, transport, error, cause) {
  const unwanted = closedByApp.has(socket) && error === NEVER_OPENED;
  if (isOfAction(cause) && !unwanted) emit("net.stream", { transport, direction: "close", url: socket.url, error }, cause);
}

/** @param {WebSocket | EventSource} socket @param {"ws" | "sse"} transport @param {number} from */
function follow(socket, transport, from) {
  const opener = current();
  sockets.wereOpened = true;
  ids.set(socket, nextRequestId());
  const opened = begin(opener, "connection");
  const followed = new Set(["open", "error", "close"]);
  tagEvents(socket, ["open"], () => opener);
  tagEvents(socket, ["error", "close"], untraced);
  let tried = false;
  listen(socket, "error", () => {
    if (!tried) reportFailure(socket, transport, NEVER_OPENED, opener);
    tried = true;
  });
  listen(socket, "open", () => {
    tried = true;
    openings.set(socket, { from, to: wallClock(), sent: 0 });
    opened();
    report(socket, transport, "open");
  });
  listen(socket, transport === "ws" ? "close" : "error", (event) => {
    opened();
    // A server may name an event of its own "error".
    if (typeof event.data === "string") report(socket, transport, "in", event.data, "error");
    else report(socket, transport, "close");
  });
  /** @param {string} type */
  const followFrames = (type) => {
    if (followed.has(type)) return;
    followed.add(type);
    tagEvents(socket, [type], untraced);
    listen(socket, type, (event) => {
      awaitingAnswer.get(socket)?.();
      report(socket, transport, "in", event.data, type === "message" ? undefined : type);
    });
  };
  followFrames("message");
  if (transport === "sse") followers.set(socket, followFrames);
}

/** @param {Scope} scope */
export function tapSockets(scope) {
  afterNew(scope, "WebSocket", (socket, _args, began) => follow(socket, "ws", began));
  afterNew(scope, "EventSource", (source, _args, began) => follow(source, "sse", began));
  after(scope.WebSocket.prototype, "close", (_result, socket) => closedByApp.add(socket));
  wrap(scope.WebSocket.prototype, "send", (native, socket, args) => {
    sendingAt = wallClock();
    return Reflect.apply(native, socket, args);
  });
  after(scope.WebSocket.prototype, "send", (_result, socket, [frame]) => {
    if (socket.readyState !== socket.OPEN) return reportFailure(socket, "ws", "it was closed, so a frame was not sent", current());
    awaitingAnswer.get(socket)?.();
    awaitingAnswer.set(socket, begin(current(), "socket answer"));
    report(socket, "ws", "out", frame);
  });
  // A named server-sent event reaches only listeners for that name.
  const { addEventListener } = scope.EventTarget.prototype;
  Object.defineProperty(scope.EventSource.prototype, "addEventListener", {
    configurable: true,
    writable: true,
    value: new Proxy(addEventListener, {
      apply(native, source, args) {
        followers.get(source)?.(args[0]);
        return Reflect.apply(native, source, args);
      },
    }),
  });
}
