// Promises that the app says it is busy with.

import { current, known, nativeThen, untraced } from "../core/cause.js";
import { emit } from "../core/emit.js";
import { nextTask } from "../core/natives.js";
import { describe, stackOf } from "../taps/console.js";

let open = 0;

export const busyCount = () => open;

/**
 * Our own handler hides a rejection from the browser, so we must tell whether the app has one too.
 * `await` calls `then` only on a promise whose constructor is not the native one.
 * @param {Promise<unknown>} promise
 */
function watchForHandlers(promise) {
  const handlers = { exist: false };
  /** @this {Promise<unknown>} @param {any[]} args */
  function then(...args) {
    handlers.exist = true;
    return Reflect.apply(Promise.prototype.then, this, args);
  }
  /** @param {string} name @param {unknown} value */
  const shadow = (name, value) => Reflect.defineProperty(promise, name, { value, configurable: true, writable: true });
  shadow("then", then);
  shadow("constructor", undefined);
  return handlers;
}

/** @template T @param {T} given @returns {T} */
export function busy(given) {
  const cause = current();
  const promise = Promise.resolve(given);
  /** @param {number} delta */
  function count(delta) {
    open += delta;
    emit("signal", { name: "reticle:busy", data: { delta }, cut: false }, known() ?? cause);
  }
  count(1);
  nativeThen.call(promise, () => count(-1), (/** @type {any} */ reason) => {
    nextTask(() => {
      // A handler from before this call cannot be seen, so this is only a doubt.
      const error = () => ({ message: describe(reason), stack: stackOf(reason), kind: /** @type {const} */ ("unhandledrejection") });
      if (!handlers.exist) emit("error.uncaught", error, { ...untraced(), origin: cause.origin });
      count(-1);
    });
  });
  const handlers = promise === given && promise.constructor === Promise ? watchForHandlers(promise) : { exist: false };
  return given;
}
