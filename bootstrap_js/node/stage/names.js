// On a stage, a mock may answer for a name that has no address, as when the machine is offline.

import dns from "node:dns";
import { wrap } from "../patching.js";

/** The stage knows it as such. */
const UNRESOLVED = "127.255.255.254";

export function resolveAllNames() {
  wrap(dns, "lookup", (lookup, self, args) => {
    const callback = args.at(-1);
    if (typeof callback !== "function") return Reflect.apply(lookup, self, args);
    const instead = args[1]?.all ? [[{ address: UNRESOLVED, family: 4 }]] : [UNRESOLVED, 4];
    const answer = (/** @type {unknown} */ error, /** @type {unknown[]} */ ...found) => callback(null, ...(error ? instead : found));
    return Reflect.apply(lookup, self, [...args.slice(0, -1), answer]);
  });
}
