// Changes to web storage and cookies, and reading them.

import { emit } from "../core/emit.js";
import { guarded, wrap } from "../core/patch.js";

const { after } = guarded("storage");

const MAX_VALUE = 2000;

/** @param {Wire.Area} area @param {string} key @param {string | null | undefined} old @param {string | null | undefined} value */
function report(area, key, old, value) {
  if (old !== value) emit("storage.change", { area, key, old: old?.slice(0, MAX_VALUE), new: value?.slice(0, MAX_VALUE) });
}

/** @param {string} header @returns {Record<string, string>} */
const parseCookies = (header) => Object.fromEntries(header.split("; ").filter(Boolean).map((pair) => [...pair.split(/=(.*)/, 2), ""]));

/** @param {{area: string}} request @returns {Record<string, string>} */
export function readStorage({ area }) {
  if (area === "cookies") return parseCookies(document.cookie);
  return Object.fromEntries(Object.entries(area === "local" ? localStorage : sessionStorage));
}

/** @param {Scope} scope */
export function tapStorage(scope) {
  const { getItem } = scope.Storage.prototype;
  for (const method of ["setItem", "removeItem", "clear"]) {
    wrap(scope.Storage.prototype, method, (native, storage, args) => {
      const keys = method === "clear" ? Object.keys(storage) : [String(args[0])];
      const before = keys.map((key) => getItem.call(storage, key));
      const result = Reflect.apply(native, storage, args);
      const area = storage === scope.localStorage ? "local" : "session";
      keys.forEach((key, index) => report(area, key, before[index], getItem.call(storage, key)));
      return result;
    });
  }
  wrap(scope.Document.prototype, "cookie", (native, page, args) => {
    const key = String(args[0]).split("=")[0].trim();
    const old = parseCookies(page.cookie)[key];
    Reflect.apply(native, page, args);
    report("cookies", key, old, parseCookies(page.cookie)[key]);
  }, "set");
  after(scope.CookieStore?.prototype, "set", (_result, _self, [cookie, value]) => {
    report("cookies", String(cookie?.name ?? cookie), undefined, String(cookie?.value ?? value));
  });
}
