// Leads a process's names and ports to its stage.

import dns from "node:dns";
import { Server as Listener } from "node:net";
import { wrap } from "../patching.js";

/** The stage knows it as such. */
const UNRESOLVED = "127.255.255.254";

/** A mock may answer for a name that has no address, as when the machine is offline. */
export function resolveAllNames() {
  wrap(dns, "lookup", (lookup, self, args) => {
    const callback = args.at(-1);
    if (typeof callback !== "function") return Reflect.apply(lookup, self, args);
    const instead = args[1]?.all ? [[{ address: UNRESOLVED, family: 4 }]] : [UNRESOLVED, 4];
    const answer = (/** @type {unknown} */ error, /** @type {unknown[]} */ ...found) => callback(null, ...(error ? instead : found));
    return Reflect.apply(lookup, self, [...args.slice(0, -1), answer]);
  });
}

/** For an app whose port is written into its code. @param {Record<string, number>} moved by the usual port */
export function listenOnStage(moved) {
  wrap(Listener.prototype, "listen", (listen, server, [first, ...rest]) => {
    const own = moved[typeof first === "object" ? first?.port : first];
    const given = !own ? first : typeof first === "object" ? { ...first, port: own } : own;
    return Reflect.apply(listen, server, first === undefined && !rest.length ? [] : [given, ...rest]);
  });
}
