// Moves a page's date to that of its stage. It runs after the bootstrap, which keeps the real clock for itself.

import { moveDates } from "./moved-dates.js";

const STATE = Symbol.for("reticle.clock");
const EXPIRES = /(;\s*expires\s*=)([^;]*)/i;

/** The browser ends a cookie by the real clock. @param {{offset: number}} state */
function keepCookies(state) {
  const set = /** @type {(text: string) => void} */ (Object.getOwnPropertyDescriptor(Document.prototype, "cookie")?.set);
  const real = (/** @type {string} */ whole, /** @type {string} */ name, /** @type {string} */ date) =>
    Number.isNaN(Date.parse(date)) ? whole : name + new Date(Date.parse(date) - state.offset).toUTCString();
  Object.defineProperty(Document.prototype, "cookie", {
    set(text) {
      set.call(this, String(text).replace(EXPIRES, real));
    },
  });
  const { prototype } = /** @type {any} */ (globalThis).CookieStore ?? {};
  const store = prototype?.set;
  if (!store) return;
  prototype.set = function (/** @type {any} */ cookie, /** @type {unknown[]} */ ...rest) {
    return store.call(this, cookie?.expires ? { ...cookie, expires: Number(cookie.expires) - state.offset } : cookie, ...rest);
  };
}

/** @param {number} offset milliseconds from the real time to the stage's */
export function move(offset) {
  const scope = /** @type {any} */ (globalThis);
  if (STATE in scope) return void (scope[STATE].offset = offset);
  const state = { offset };
  Object.defineProperty(scope, STATE, { value: state });
  const real = Date.now.bind(Date);
  moveDates(() => real() + state.offset);
  keepCookies(state);
}
