// Finds the stores that an app has not registered.

import { guard } from "../core/emit.js";
import { adoptStore } from "../state/stores.js";
import { fibersIn, reactRoots } from "./react.js";

const MAX_FIBERS = 5000;

/** @param {any} value */
const isStore = (value) => typeof value?.getState === "function" && typeof value.subscribe === "function";

/** @param {any} fiber */
function discoverIn({ type, memoizedProps: props, memoizedState }) {
  if (typeof type !== "function" && !type?.render) return;
  if (isStore(props?.store) && props.store.dispatch) adoptStore("redux", props.store);
  if (typeof props?.client?.getQueryCache === "function") adoptStore("query", props.client);
  // Zustand's hook keeps its store among the dependencies of a callback.
  for (let hook = memoizedState; hook && "next" in hook; hook = hook.next) {
    const dependencies = Array.isArray(hook.memoizedState) ? hook.memoizedState[1] : null;
    for (const each of Array.isArray(dependencies) ? dependencies : []) if (isStore(each) && each.setState) adoptStore("zustand", each);
  }
}

export function discoverStores() {
  guard("stores", () => {
    for (const root of reactRoots) for (const fiber of fibersIn(root, MAX_FIBERS)) discoverIn(fiber);
    for (const root of /** @type {Iterable<any>} */ (document.querySelectorAll("[data-v-app], #__nuxt, #app"))) {
      for (const [name, store] of root.__vue_app__?.config.globalProperties.$pinia?._s ?? []) adoptStore(name, store);
    }
  });
}
