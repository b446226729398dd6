// From a stack or a function to lines of the project's source.

import { quietly } from "../patching.js";
import { project } from "../setup.js";
import { context, current } from "../unit.js";
import { locationOf } from "./inspector.js";
import { ownScripts, scriptsByName } from "./scripts.js";
import { pathOf } from "./source-map.js";

const DEPTH = 40;
const NODES_OWN_FORMAT = Error.prepareStackTrace;
const FRAME = /^\s+at (?:async )?(?:.*? \()?((?:[\w-]+:\/|\/|\w:\\).*):(\d+):(\d+)\)?$/gm;

/** @typedef {import("./scripts.js").Place} Place */

/** @param {Place | undefined} place */
export const spell = (place) => (place ? `${place.file}:${place.line}` : null);

/** @param {Error} _error @param {NodeJS.CallSite[]} sites */
const unformatted = (_error, sites) => sites;

/** @param {number} depth @param {Function} [above] only the frames that called it */
function callSites(depth, above) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  /** @type {{stack?: NodeJS.CallSite[]}} */
  const holder = {};
  try {
    Error.prepareStackTrace = unformatted;
    Error.stackTraceLimit = depth;
    Error.captureStackTrace(holder, above);
    return Array.isArray(holder.stack) ? holder.stack : [];
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** @param {NodeJS.CallSite} site */
function placeOfSite(site) {
  const script = scriptsByName.get(site.getScriptNameOrSourceURL() ?? "");
  return script?.placeAt(Number(site.getLineNumber()) - 1, Number(site.getColumnNumber()) - 1);
}

/** The project's frames on the stack, with those that await it. The innermost is first. */
export const ownFrames = (depth = DEPTH) => callSites(depth, ownFrames).map(placeOfSite).filter((place) => place !== undefined);

/** Where the app asked for what a library is doing now. */
export const callers = () => context.getStore()?.places ?? ownFrames();

/** For a library's method that does its work later, when the app's frames have left the stack. @type {import("../patching.js").Instead} */
export function keepingCallers(original, self, args) {
  if (!current()) return Reflect.apply(original, self, args);
  return context.run({ ...context.getStore(), places: quietly("sql", callers)() }, Reflect.apply, original, self, args);
}

/** Undefined unless the project's own code called it. @param {Function} called */
export const directCaller = (called) => callSites(1, called).map(placeOfSite)[0];

/** @param {import("node:inspector").Debugger.Location} location */
export const placeOfLocation = ({ scriptId, lineNumber, columnNumber = 0 }) => ownScripts.get(scriptId)?.placeAt(lineNumber, columnNumber);

/** @type {WeakMap<Function, Place | undefined>} */
const definitions = new WeakMap();

/** @param {Function} code */
export function placeOfFunction(code) {
  if (!definitions.has(code)) {
    const location = locationOf(code);
    definitions.set(code, location && placeOfLocation(location));
  }
  return definitions.get(code);
}

/** @param {string} name @param {number} line @param {number} column @returns {Place | undefined} */
function placeOfFrame(name, line, column) {
  const script = scriptsByName.get(name) ?? scriptsByName.get(pathOf(name));
  // Under tsx or ts-node, a script has the name of its source, and Node or the tool has mapped the stack already.
  const mapsStacks = process.sourceMapsEnabled || Error.prepareStackTrace !== NODES_OWN_FORMAT;
  const isMapped = mapsStacks && script?.file && script.map?.files().includes(script.file) && !name.startsWith("webpack");
  if (script && !isMapped) return script.placeAt(line - 1, column - 1);
  const file = project.ownName(pathOf(name));
  return file ? { file, line, column: column - 1 } : undefined;
}

/** @param {unknown} stack an error's */
export function framesInText(stack) {
  const frames = typeof stack === "string" ? [...stack.matchAll(FRAME)] : [];
  return frames.map(([, name, line, column]) => placeOfFrame(name, Number(line), Number(column))).filter((place) => place !== undefined);
}
