// Changes to other people's objects. Nothing of ours may throw into the app.

import { list } from "./process.js";
import { current } from "./unit.js";

/** @param {Server.ServerTap} tap */
export function tapFailed(tap) {
  const unit = current();
  if (unit) unit.tapFailed(tap);
  else list("failedTaps", tap);
}

/**
 * A failure becomes a gap in the evidence, and the result is then undefined.
 * @template {unknown[]} A @template R @param {Server.ServerTap} tap @param {(...args: A) => R} work @returns {(...args: A) => R | undefined}
 */
export const quietly =
  (tap, work) =>
  (...args) => {
    try {
      return work(...args);
    } catch {
      tapFailed(tap);
      return undefined;
    }
  };

/** @typedef {(original: Function, self: any, args: any[]) => unknown} Instead */

const wrappers = new WeakSet();

/** The method keeps its name, its length and its other properties. @param {any} owner @param {PropertyKey} name @param {Instead} instead */
export function wrap(owner, name, instead) {
  const original = owner[name];
  if (typeof original !== "function") return;
  /** @this {unknown} @param {unknown[]} args */
  function wrapper(...args) {
    return instead(original, this, args);
  }
  for (const key of Reflect.ownKeys(original)) {
    if (key !== "prototype") Object.defineProperty(wrapper, key, /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(original, key)));
  }
  const enumerable = Object.prototype.propertyIsEnumerable.call(owner, name);
  Object.defineProperty(owner, name, { value: wrapper, writable: true, configurable: true, enumerable });
  wrappers.add(wrapper);
}

/** For a prototype that several of a library's classes share. @type {typeof wrap} */
export function wrapOnce(owner, name, instead) {
  if (!wrappers.has(owner[name])) wrap(owner, name, instead);
}

/** @param {any} owner @param {PropertyKey} name @param {Server.ServerTap} tap @param {(self: any, args: any[]) => void} note */
export function before(owner, name, tap, note) {
  const noteQuietly = quietly(tap, note);
  wrap(owner, name, (original, self, args) => (noteQuietly(self, args), Reflect.apply(original, self, args)));
}

/**
 * The promise to give to the app in its place, so that a rejection which it ignores is still an unhandled one.
 * @template T @param {Promise<T>} promise @param {Server.ServerTap} tap @param {(error: unknown, result?: T) => void} done
 */
export function whenSettled(promise, tap, done) {
  const doneQuietly = quietly(tap, done);
  return promise.then(
    (result) => (doneQuietly(undefined, result), result),
    (error) => (doneQuietly(error ?? new Error("rejected")), Promise.reject(error)),
  );
}

/** The prototype that has the method as its own. @param {object} instance @param {string} name @returns {any} */
export function ownerOf(instance, name) {
  let owner = Object.getPrototypeOf(instance);
  while (owner && !Object.hasOwn(owner, name)) owner = Object.getPrototypeOf(owner);
  return owner;
}
