// Gets hold of a library's classes, also where a bundler has hidden them from Node's loaders.

import { blindTo, list } from "../process.js";
import { soon } from "../setup.js";
import { ask, SHARED, shared } from "./inspector.js";
import { listeners } from "./scripts.js";

/**
 * @typedef {object} Library
 * @property {string} name
 * @property {Server.Sort} [hides] what is not seen if its hook fails
 */
/**
 * A line of a library at which an object of its own is at hand.
 * @typedef {object} Entrance
 * @property {RegExp} file
 * @property {RegExp} statement the first match in that file
 * @property {string} [value] an expression for the object, which may use `$1`. By default it is `this`.
 * @property {boolean} [always] each object is wanted, and not only the first
 */

/** @type {(Entrance & {library: Library, take: (value: any) => void})[]} */
const entrances = [];
/** @type {((value: unknown) => void)[]} */
const receivers = (shared.receivers = []);

/** @param {Library} library @param {() => void} hook */
function hooking({ name, hides }, hook) {
  try {
    hook();
  } catch {
    if (hides) blindTo(`the app uses a version of ${name} that Reticle cannot watch`, hides);
  }
}

/** @param {Library} library */
export const noteWatched = ({ name, hides }) => hides && list("watched", name);

/** A breakpoint's condition hands the object over, and never stops the app. @param {Library} library @param {Entrance} entrance @param {(value: any) => void} take */
export const whenReached = (library, entrance, take) => void entrances.push({ ...entrance, library, take });

/**
 * For a CommonJS module, as it sets its exports. `change` may return others.
 * @param {Library} library @param {RegExp} file @param {(exports: any) => unknown} change
 */
export function whenExported(library, file, change) {
  whenReached(library, { file, statement: /^module\.exports = /m, value: "module" }, (module) => {
    const before = module.exports;
    /** @param {unknown} value */
    function set(value) {
      Object.defineProperty(module, "exports", { value, writable: true, enumerable: true, configurable: true });
      hooking(library, () => (module.exports = change(value) ?? value));
    }
    Object.defineProperty(module, "exports", { get: () => before, set, enumerable: true, configurable: true });
  });
}

/** @param {(typeof entrances)[number]} entrance @param {import("./scripts.js").Module} module */
function setBreakpoint({ library, statement, value = "this", always, take }, { script, start, end }) {
  const text = script.text();
  const found = statement.exec(text.slice(start, end));
  if (!found) throw new Error("no such statement");
  const above = text.slice(0, start + found.index).split(/\r\n|[\n\r\u2028\u2029]/);
  const location = { scriptId: script.id, lineNumber: above.length - 1, columnNumber: above[above.length - 1].length };
  const condition = `void ${SHARED}?.receivers[${receivers.length}](${value.replace("$1", found[1])})`;
  const { breakpointId } = ask("Debugger.setBreakpoint", { location, condition });
  let isDone = false;
  receivers.push((given) => {
    if (isDone) return;
    isDone = !always;
    if (isDone) soon(hooking, library, () => ask("Debugger.removeBreakpoint", { breakpointId })).unref();
    hooking(library, () => (take(given), noteWatched(library)));
  });
}

export function watchLibraries() {
  listeners.library.push((module) => {
    for (const entrance of entrances) if (entrance.file.test(module.path)) hooking(entrance.library, () => setBreakpoint(entrance, module));
  });
}
