// Wraps native functions in proxies, which keep their name, length and native `toString`.

import { guard } from "./emit.js";

/** @typedef {(native: Function, self: any, args: any[]) => any} Around */

/** @param {any} owner @param {string | symbol} name @param {"value" | "get" | "set"} slot @param {ProxyHandler<any>} handler */
function replace(owner, name, slot, handler) {
  let holder = owner;
  while (holder && !Object.hasOwn(holder, name)) holder = Object.getPrototypeOf(holder);
  const descriptor = holder && Object.getOwnPropertyDescriptor(holder, name);
  if (typeof descriptor?.[slot] !== "function") return;
  Object.defineProperty(holder, name, { ...descriptor, [slot]: new Proxy(descriptor[slot], handler) });
}

/** @param {any} owner @param {string | symbol} name @param {Around} around @param {"value" | "get" | "set"} slot */
export function wrap(owner, name, around, slot = "value") {
  replace(owner, name, slot, { apply: around });
}

/**
 * Look at each call that returned, without touching its arguments or result.
 * @param {any} owner @param {string | symbol} name
 * @param {(result: any, self: any, args: any[]) => void} observe
 * @param {"value" | "get" | "set"} slot
 */
export function after(owner, name, observe, slot = "value") {
  /** @type {Around} */
  const around = (native, self, args) => {
    const result = Reflect.apply(native, self, args);
    guard(String(name), () => observe(result, self, args));
    return result;
  };
  wrap(owner, name, around, slot);
}

/** @param {Scope} scope @param {string} name @param {(instance: any, args: any[]) => void} observe */
export function afterNew(scope, name, observe) {
  replace(scope, name, "value", {
    construct(native, args, newTarget) {
      const instance = Reflect.construct(native, args, newTarget);
      guard(name, () => observe(instance, args));
      return /** @type {object} */ (instance);
    },
  });
  if (scope[name]) Object.defineProperty(scope[name].prototype, "constructor", { value: scope[name] });
}

const { addEventListener } = EventTarget.prototype;

/** @param {EventTarget} target @param {string} type @param {(event: any) => void} listener */
export function listen(target, type, listener) {
  addEventListener.call(target, type, (event) => void guard(type, () => listener(event)), true);
}
