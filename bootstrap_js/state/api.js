// `globalThis.reticle`, the page API that reticle.d.ts describes.

import { emit } from "../core/emit.js";
import { serialize } from "../core/serialize.js";
import { setIgnoreSelectors } from "../dom/tree.js";
import { registerAdapter } from "../frameworks/origins.js";
import { busy } from "./busy.js";
import { registerStore, reportState, storeNames, unregisterStore } from "./stores.js";

const declared = { testids: new Set(), signals: new Set(), stores: new Set(), flows: new Map() };

export function readCapabilities() {
  return serialize({
    testids: declared.testids,
    signals: declared.signals,
    stores: new Set([...declared.stores, ...storeNames()]),
    flows: [...declared.flows.values()],
  }).value;
}

/** @type {Reticle} */
export const api = {
  signal(name, data = {}) {
    emit("signal", () => {
      const { value, cut } = serialize(data);
      return { name: String(name), data: value, cut };
    });
  },
  busy,
  state: reportState,
  registerStore,
  unregisterStore,
  storeNames,
  registerCapabilities(capabilities) {
    for (const kind of /** @type {const} */ (["testids", "signals", "stores"])) {
      for (const name of capabilities[kind] ?? []) declared[kind].add(name);
    }
    for (const flow of capabilities.flows ?? []) declared.flows.set(flow.name, flow);
  },
  setIgnoreSelectors,
  registerAdapter,
};
