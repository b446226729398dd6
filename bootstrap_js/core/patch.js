// What a tap is made with. Native functions are wrapped in proxies, which keep their name, length and native `toString`.
import { current, untraced } from "./cause.js";
import { emit } from "./emit.js";
import { wallClock } from "./natives.js";

/** @typedef {(native: Function, self: any, args: any[]) => any} Around */

const { addEventListener } = EventTarget.prototype;

/** @param {any} owner @param {string | symbol} name @param {"value" | "get" | "set"} slot @param {ProxyHandler<any>} handler */
function replace(owner, name, slot, handler) {
  let holder = owner;
  while (holder && !Object.hasOwn(holder, name)) holder = Object.getPrototypeOf(holder);
  const descriptor = holder && Object.getOwnPropertyDescriptor(holder, name);
  if (slot === "value" && descriptor?.get) throw new Error(`another script has made ${String(name)} an accessor`);
  if (typeof descriptor?.[slot] !== "function") return; // This browser lacks it.
  Object.defineProperty(holder, name, { ...descriptor, [slot]: new Proxy(descriptor[slot], handler) });
}

/** @param {any} owner @param {string | symbol} name @param {Around} around @param {"value" | "get" | "set"} slot */
export function wrap(owner, name, around, slot = "value") {
  replace(owner, name, slot, { apply: around });
}

/** A tap that fails here stays blind for as long as its document lives. @param {Wire.Tap} tap @param {() => void} body */
export function install(tap, body) {
  try {
    body();
  } catch (error) {
    emit("sdk.failed", () => ({ tap, site: tap, message: String(error), standing: true }), untraced());
  }
}

/** These keep a fault of the tap's away from the app, and report it under the tap's name. @param {Wire.Tap} tap */
export function guarded(tap) {
  /** @template T @param {() => T} body */
  function guard(body) {
    try {
      return body();
    } catch (error) {
      emit("sdk.failed", () => ({ tap, site: tap, message: String(error) }), current());
      return undefined;
    }
  }

  return {
    guard,

    /**
     * Look at each call that returned, without touching its arguments or result.
     * @param {any} owner @param {string | symbol} name
     * @param {(result: any, self: any, args: any[]) => void} observe
     * @param {"value" | "get" | "set"} slot
     */
    after(owner, name, observe, slot = "value") {
      /** @type {Around} */
      const around = (native, self, args) => {
        const result = Reflect.apply(native, self, args);
        guard(() => observe(result, self, args));
        return result;
      };
      wrap(owner, name, around, slot);
    },

    /** @param {Scope} scope @param {string} name @param {(instance: any, args: any[], began: number) => void} observe */
    afterNew(scope, name, observe) {
      replace(scope, name, "value", {
        construct(native, args, newTarget) {
          const began = wallClock();
          const instance = Reflect.construct(native, args, newTarget);
          guard(() => observe(instance, args, began));
          return /** @type {object} */ (instance);
        },
      });
      if (scope[name]) Object.defineProperty(scope[name].prototype, "constructor", { value: scope[name] });
    },

    /** @param {EventTarget} target @param {string} type @param {(event: any) => void} listener */
    listen(target, type, listener) {
      addEventListener.call(target, type, (event) => void guard(() => listener(event)), true);
    },
  };
}
