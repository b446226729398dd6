// The app's registered stores: their changes as events, and their values on request.

import { emit } from "../core/emit.js";
import { guarded } from "../core/patch.js";
import { EXACT, SHOWN, kindOf, serialize } from "../core/serialize.js";

const { guard } = guarded("stores");

const CHANGE_LIMITS = { depth: 4, items: 20, chars: 500, values: 200 };
const warn = console.warn.bind(console);

/** @typedef {{read: () => any, subscribe?: (notify: () => void) => any, mutable?: boolean}} Source */
/** @type {Map<string, {read: () => unknown, stop: () => void, watched: boolean, store?: unknown}>} */
const stores = new Map();
/** @type {Map<string, unknown>} What `reticle.state` last reported. */
const reported = new Map();
/** @type {Set<string>} */
const discovered = new Set();
let warned = false;

/** @param {any} client a TanStack Query client */
function readQueries(client) {
  return Object.fromEntries(
    client.getQueryCache().getAll().map((/** @type {any} */ query) => {
      const { status, fetchStatus, dataUpdatedAt, error, data } = query.state;
      const key = query.queryKey.map((/** @type {unknown} */ part) => (typeof part === "object" ? JSON.stringify(part) : part)).join("/");
      return [key, { status, fetchStatus, isStale: query.isStale(), dataUpdatedAt, error, data }];
    }),
  );
}

/** @param {any} store @returns {Source} */
function sourceOf(store) {
  const subscribe = store?.subscribe?.bind(store);
  if (store?.getState) return { read: () => store.getState(), subscribe };
  if (store?.getQueryCache) return { read: () => readQueries(store), subscribe: (notify) => store.getQueryCache().subscribe(notify), mutable: true };
  if (store?.$subscribe) return { read: () => store.$state, subscribe: (notify) => store.$subscribe(notify, { detached: true, flush: "sync" }), mutable: true };
  if (store?.getSnapshot) {
    const read = () => {
      const { value, context, status } = store.getSnapshot();
      return { value, context, status };
    };
    return { read, subscribe };
  }
  if (subscribe) {
    // A Svelte store tells its value to each new subscriber.
    const read = () => {
      let value;
      stopper(subscribe((/** @type {unknown} */ latest) => (value = latest)))();
      return value;
    };
    return { read, subscribe, mutable: true };
  }
  if (typeof store === "function") return { read: store, mutable: true };
  throw new TypeError("reticle.registerStore needs a getter, or a store with getState and subscribe");
}

/** @param {any} subscription */
const stopper = (subscription) => () => (typeof subscription === "function" ? subscription() : subscription?.unsubscribe?.());

/** @param {unknown} value */
const short = (value) => serialize(value, CHANGE_LIMITS).value;

/** @param {string} name @param {() => unknown} read @param {boolean} mutable whether values change in place */
function changeReporter(name, read, mutable) {
  const take = () => {
    const state = read();
    const entries = kindOf(state) === "Object" ? Object.entries(/** @type {object} */ (state)) : [["", state]];
    return new Map(entries.map(([key, value]) => [key, mutable ? JSON.stringify(serialize(value).value) : value]));
  };
  const show = (/** @type {any} */ kept) => short(mutable && kept ? JSON.parse(kept) : kept);
  let before = take();
  return () => {
    const [old, next] = [before, take()];
    before = next;
    for (const path of new Set([...old.keys(), ...next.keys()])) {
      if (!Object.is(old.get(path), next.get(path))) emit("state.change", () => ({ name, path: String(path), value: show(next.get(path)), old: show(old.get(path)) }));
    }
  };
}

/** @param {string} name @param {unknown} store @param {Source["subscribe"]} [ownSubscribe] */
export function registerStore(name, store, ownSubscribe) {
  const source = sourceOf(store);
  const subscribe = ownSubscribe ?? source.subscribe;
  const read = () => {
    try {
      return source.read();
    } catch (error) {
      return { __error: String(error) };
    }
  };
  for (const [other, known] of stores) if (other === name || (known.store === store && discovered.delete(other))) unregisterStore(other);
  if (!subscribe && !warned) {
    warned = true;
    warn(`Reticle can read the store "${name}" but will not see it change: pass a subscribe function.`);
  }
  const report = subscribe && changeReporter(name, read, Boolean(source.mutable));
  const stop = stopper(report && subscribe(() => void guard(report)));
  stores.set(name, { read, stop, watched: Boolean(subscribe), store });
}

/** A store that the app did not register. It gives way if the app does. @param {string} kind @param {unknown} store */
export function adoptStore(kind, store) {
  if ([...stores.values()].some((known) => known.store === store)) return;
  let name = kind;
  for (let count = 2; stores.has(name); count++) name = `${kind}-${count}`;
  registerStore(name, store);
  discovered.add(name);
}

/** Stores of our own, which are read only when asked for by name. @type {Map<string, {read: () => unknown}>} */
export const builtInStores = new Map();

/** @param {string} name */
export function unregisterStore(name) {
  stores.get(name)?.stop();
  stores.delete(name);
}

export const storeNames = () => [...stores.keys()];
export const unwatchedStores = () => storeNames().filter((name) => !stores.get(name)?.watched);

/** @param {string} name @param {unknown} value */
export function reportState(name, value) {
  emit("state.change", () => ({ name, path: "", value: short(value), old: short(reported.get(name)) }));
  reported.set(name, value);
  if (!stores.has("reported")) stores.set("reported", { read: () => Object.fromEntries(reported), stop() {}, watched: true });
}

/** @param {any} value @returns {string[]} */
const keysOf = (value) => (value === null || typeof value !== "object" ? [] : kindOf(value) === "Map" ? [...value.keys()].map(String) : Object.keys(value));

/** @param {any} value */
const sizeOf = (value) => (typeof value === "string" || Array.isArray(value) ? value.length : ["Map", "Set"].includes(kindOf(value)) ? value.size : undefined);

/** @param {any} value @param {string[]} path @returns {{found: boolean, value?: any, keys?: string[]}} */
function follow(value, path) {
  if (!path.length) return { found: true, value };
  if (path[0] === "length" && sizeOf(value) !== undefined) return follow(sizeOf(value), path.slice(1));
  // A key may itself hold dots.
  for (let taken = 1; taken <= path.length; taken++) {
    const key = path.slice(0, taken).join(".");
    const inner = kindOf(value) === "Map" ? (value.get(key) ?? value.get(Number(key))) : typeof value === "object" ? value?.[key] : undefined;
    if (inner !== undefined && typeof inner !== "function") return follow(inner, path.slice(taken));
  }
  return { found: false, keys: keysOf(value) };
}

/** @param {Wire.StateArguments} request @returns {Wire.States} */
export function readState({ store, path, depth, exact }) {
  const limits = exact ? EXACT : { ...SHOWN, depth: Math.min(depth ?? SHOWN.depth, SHOWN.depth) };
  const wanted = store ? [...stores, ...builtInStores].filter(([name]) => name === store) : [...stores];
  const results = wanted.map(([name, { read }]) => {
    const state = /** @type {any} */ (read());
    const { found, value, keys } = follow(state, path ? path.split(".") : []);
    const error = typeof state?.__error === "string" ? state.__error : undefined;
    return found ? { store: name, found, error, ...serialize(value, limits) } : { store: name, found, error, keys: keys?.slice(0, 50), totalKeys: keys?.length };
  });
  return { storeNames: storeNames(), results };
}
