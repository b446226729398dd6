// Carries causes through MessageChannel, which React's scheduler runs on.

import { actedLately } from "../core/acting.js";
import { current, switches, tag, untraced } from "../core/cause.js";
import { guarded } from "../core/patch.js";
import { begin } from "../core/work.js";

const { after, afterNew, listen } = guarded("messages");

const MAX_QUEUED = 1000;

/** @typedef {{cause: Cause, switches: number, done: () => void}} Posted */
/** @type {WeakMap<MessagePort, Posted[]>} What each port has sent and its peer has not received. */
const inFlight = new WeakMap();

/** @param {MessagePort} from @param {MessagePort} to */
function follow(from, to) {
  /** @type {Posted[]} */
  const queue = [];
  inFlight.set(from, queue);
  listen(to, "message", (event) => {
    const posted = queue.shift();
    posted?.done();
    // A scheduler batches the work of everyone who ran before the delivery.
    tag(event, posted?.switches === switches ? posted.cause : untraced());
  });
}

/** @param {Scope} scope */
export function tapMessages(scope) {
  // Wrapping `postMessage` would change a message's sender, so a window's chain of them is followed as it arrives.
  let nextHop = () => {};
  listen(scope, "message", (event) => {
    if (event.source !== scope || !actedLately()) return;
    nextHop();
    nextHop = begin(untraced(), "window message");
  });
  afterNew(scope, "MessageChannel", ({ port1, port2 }) => {
    follow(port1, port2);
    follow(port2, port1);
  });
  after(scope.MessagePort.prototype, "postMessage", (_result, port) => {
    const queue = inFlight.get(port);
    if (!queue || queue.length >= MAX_QUEUED) return;
    const cause = current();
    queue.push({ cause, switches, done: begin(cause, "message") });
  });
}
