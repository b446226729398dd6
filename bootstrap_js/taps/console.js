// Console messages.

import { withoutDrafts } from "../core/drafts.js";
import { emit } from "../core/emit.js";
import { toJson } from "../core/natives.js";
import { guarded } from "../core/patch.js";
import { isError, serialize } from "../core/serialize.js";

const { after } = guarded("console");

const LEVELS = /** @type {const} */ (["log", "info", "warn", "error", "debug"]);
const MAX_CHARS = 8000;
const LIMITS = { depth: 4, items: 50, chars: MAX_CHARS, values: 300 };

/** @param {unknown} value */
export function describe(value) {
  if (isError(value)) return `${value.name}: ${value.message}`.slice(0, MAX_CHARS);
  if (value === null || typeof value !== "object") return String(value).slice(0, MAX_CHARS);
  return toJson(serialize(value, LIMITS).value);
}

/** @param {unknown} value */
export const stackOf = (value) => (isError(value) ? value.stack?.slice(0, MAX_CHARS) : undefined);

/** Fill in `%s` and its kin as the console does. @param {unknown[]} args */
function format([first, ...rest]) {
  if (typeof first !== "string") return [first, ...rest].map(describe).join(" ");
  const head = first.replace(/%[sdifoOc]/g, (slot) => {
    if (!rest.length) return slot;
    const value = rest.shift();
    return slot === "%c" ? "" : describe(value);
  });
  return [head, ...rest.map(describe)].join(" ");
}

/** @param {Scope} scope */
export function tapConsole(scope) {
  let recording = false;
  /** @param {(typeof LEVELS)[number]} level @param {unknown[]} args */
  function record(level, args) {
    if (recording) return; // A getter that logs while it is read.
    recording = true;
    emit(`console.${level}`, () => {
      const message = args.length ? withoutDrafts(format(args)) : "";
      return { message: message.slice(0, MAX_CHARS), cut: message.length >= MAX_CHARS, stack: stackOf(args.find(isError)) };
    });
    recording = false;
  }
  for (const level of LEVELS) {
    after(scope.console, level, (_result, _self, args) => record(level, args));
  }
  after(scope.console, "assert", (_result, _self, [held, ...args]) => held || record("error", ["Assertion failed:", ...args]));
}
