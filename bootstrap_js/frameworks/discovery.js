// Offers the probe whatever may be a store that the app has not registered.
import { guarded } from "../core/patch.js";
import { adoptStore } from "../state/stores.js";
import { fibersIn, reactRoots } from "./react.js";

const { guard } = guarded("stores");

const MAX_FIBERS = 5000;

/** @type {WeakSet<object>} */
const offered = new WeakSet();
/** @type {Map<number, object>} Those that the probe has yet to answer for. */
const waiting = new Map();
let count = 0;

/** @param {Wire.StoreSearch} search @returns {Generator<[Wire.Candidate["foundIn"], string, any]>} */
function* places({ props, vueRoots }) {
  for (const root of reactRoots) {
    for (const { type, memoizedProps, memoizedState } of fibersIn(root, MAX_FIBERS)) {
      if (typeof type !== "function" && !type?.render) continue;
      for (const key of props) if (memoizedProps?.[key]) yield ["prop", key, memoizedProps[key]];
      for (let hook = memoizedState; hook && "next" in hook; hook = hook.next) {
        const dependencies = Array.isArray(hook.memoizedState) ? hook.memoizedState[1] : null;
        for (const each of Array.isArray(dependencies) ? dependencies : []) yield ["hook", "", each];
      }
    }
  }
  for (const root of /** @type {Iterable<any>} */ (document.querySelectorAll(vueRoots))) {
    for (const [key, store] of root.__vue_app__?.config.globalProperties.$pinia?._s ?? []) yield ["pinia", key, store];
  }
}

/** @param {Wire.StoreSearch} search */
export function storeCandidates(search) {
  /** @type {Wire.Candidate[]} */
  const candidates = [];
  /** @type {Set<object>} One object may be found in several places, of which only one tells what it is. */
  const found = new Set();
  guard(() => {
    for (const [foundIn, key, value] of places(search)) {
      if (Object(value) !== value || offered.has(value)) continue;
      const members = search.members.filter((name) => typeof value[name] === "function");
      if (!members.length) continue;
      found.add(value);
      waiting.set(++count, value);
      candidates.push({ id: count, foundIn, key, members });
    }
  });
  for (const value of found) offered.add(value);
  return candidates;
}

/** @param {Wire.AdoptArguments} request */
export function adoptStores({ stores }) {
  for (const [id, name] of stores) if (waiting.has(id)) guard(() => adoptStore(name, waiting.get(id)));
  waiting.clear();
}
