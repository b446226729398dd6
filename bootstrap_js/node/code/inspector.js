// A debugger's session within this thread. It opens no port, and each answer comes at once.
// It sees every script, whether Node's loaders, a bundler's `eval` or Vite compiled it.

import { Session } from "node:inspector";

const KEY = "reticle.agent";
/** An expression for `shared`, for code that the debugger evaluates. */
export const SHARED = `globalThis[Symbol.for("${KEY}")]`;
/** @type {Record<string, any>} */
export const shared = {};
export const session = new Session();

/** @param {string} method @param {object} [params] @returns {any} */
export function ask(method, params) {
  let failure, answer;
  session.post(method, params, (error, result) => ([failure, answer] = [error, result]));
  if (failure) throw failure;
  return answer;
}

export function connectInspector() {
  Object.defineProperty(globalThis, Symbol.for(KEY), { value: shared });
  session.connect();
}

function takeValue() {
  const { value } = shared;
  shared.value = undefined;
  return value;
}

/** The object behind the debugger's handle. @param {string} objectId */
export function objectOf(objectId) {
  ask("Runtime.callFunctionOn", { objectId, functionDeclaration: `function () { const to = ${SHARED}; if (to) to.value = this; }`, silent: true });
  return takeValue();
}

/** @param {Function} code @returns {import("node:inspector").Debugger.Location | undefined} */
export function locationOf(code) {
  shared.value = code;
  try {
    const { objectId } = ask("Runtime.evaluate", { expression: `${SHARED}.value`, objectGroup: KEY, silent: true }).result;
    /** @type {{internalProperties?: {name: string, value: any}[]}} */
    const { internalProperties = [] } = ask("Runtime.getProperties", { objectId, ownProperties: true });
    return internalProperties.find((each) => each.name === "[[FunctionLocation]]")?.value.value;
  } finally {
    takeValue();
    ask("Runtime.releaseObjectGroup", { objectGroup: KEY });
  }
}
