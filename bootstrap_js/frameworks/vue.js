// Vue's debug data. It names a component's file; the Vite plugin stamps the lines.

import { SHOWN, serialize } from "../core/serialize.js";

/** @param {any} instance @returns {string} */
const nameOf = ({ type }) => type.name ?? type.__name ?? /([^/\\]+)\.vue$/.exec(type.__file ?? "")?.[1];

/** @type {Adapter} */
export const vue = {
  name: "vue",
  identify(/** @type {any} */ element) {
    const instances = [];
    for (let instance = element.__vueParentComponent; instance; instance = instance.parent) instances.push(instance);
    if (!instances.length) return null;
    const file = instances.map(({ type }) => type.__file).find((each) => each && !each.includes("node_modules"));
    return { componentStack: instances.map(nameOf).filter(Boolean), source: file && { file } };
  },
  readState(/** @type {any} */ element) {
    const instance = element.__vueParentComponent;
    if (!instance) return null;
    return { component: nameOf(instance), hooks: [serialize({ ...instance.data, ...instance.setupState }, { ...SHOWN, depth: 4 }).value] };
  },
};
