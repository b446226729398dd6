// Carries causes through promise callbacks.

import { enter, known, newest, untraced } from "../core/cause.js";
import { wrap } from "../core/patch.js";
import { comesRound } from "./timers.js";

/**
 * A callback belongs to whoever settles its promise (a dialog's "OK" button, say), except where
 * an action and a poll share a queue: then each keeps its own, and what follows is untraced.
 * @param {unknown} callback @param {Cause} registrar
 */
function keepingCause(callback, registrar) {
  if (typeof callback !== "function") return callback;
  return (/** @type {unknown} */ value) => {
    const settler = known();
    if (!settler) {
      if (registrar.origin === newest()) enter(registrar);
      return callback(value);
    }
    const shared =
      settler.origin !== registrar.origin &&
      (registrar.origin === newest() || (comesRound(registrar) && settler.origin === newest()));
    if (!shared) return callback(value);
    enter(registrar);
    try {
      return callback(value);
    } finally {
      enter(untraced());
    }
  };
}

/** @param {Scope} scope */
export function tapPromises(scope) {
  wrap(scope.Promise.prototype, "then", (native, self, args) => {
    const registrar = known();
    return Reflect.apply(native, self, registrar ? args.map((arg) => keepingCause(arg, registrar)) : args);
  });
}
