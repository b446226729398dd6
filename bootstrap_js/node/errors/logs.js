// What is logged at warning level or above: through the console, pino, winston or Nest's logger.

import { subscribe } from "node:diagnostics_channel";
import { format, stripVTControlCharacters } from "node:util";
import { whenExported, whenReached } from "../code/libraries.js";
import { ownFrames, spell } from "../code/places.js";
import { rowsOf } from "../code/source-text.js";
import { before, ownerOf, quietly } from "../patching.js";
import { current } from "../unit.js";
import { isError, isRefusal, withoutSqlValues, wordsOf } from "./describe.js";
import { noteFailure, noteRaised, quotedIn } from "./failures.js";

const LOGS = /\b(error|fatal|warn|log\w*)\b/i;
const STACK_IN_TEXT = /\n\s+at .*/g;
/** @type {[number, Server.Logged["level"]][]} */
const PINO_LEVELS = [[60, "critical"], [50, "error"], [40, "warning"]];

/** A logger's fields may hold the error. @param {any} value */
const errorIn = (value) => [value, value?.err, value?.error].find(isError);

/** An error's other fields may hold a row's values. @param {unknown} value */
function shown(value) {
  const words = errorIn(value) && wordsOf(errorIn(value));
  return words ? `${words.type}: ${words.message}` : value;
}

/** React and Node print their advice as errors, and the app's frames may lie below theirs. @param {import("../code/places.js").Place} [place] */
const isLoggedByApp = (place) => place !== undefined && LOGS.test((rowsOf(place.file)[place.line - 1] ?? "").slice(Math.max(place.column - 12, 0), place.column + 24));

/** @param {string} logger @param {Server.Logged["level"]} level @param {unknown[]} values */
function noteLog(logger, level, values) {
  const unit = current();
  if (!unit) return;
  const places = ownFrames();
  const isOwn = isLoggedByApp(places[0]);
  if (!isOwn && level === "warning") return;
  const text = stripVTControlCharacters(format(...values.map(shown)));
  const message = withoutSqlValues(text.replace(STACK_IN_TEXT, "").trim());
  const error = values.map(errorIn).find(Boolean) ?? quotedIn(unit, message);
  unit.add("logs", isOwn && level !== "warning" ? "error" : "warning", { level: isOwn ? level : "warning", logger, message, source: isOwn ? spell(places[0]) : null });
  if (error && isOwn) noteRaised(unit, error, places, level !== "warning" && !isRefusal(error));
  if (isOwn) return;
  const printed = error ?? (text.search(STACK_IN_TEXT) > 0 && Object.assign(new Error(message.replace(/^\w*Error: /, "")), { stack: text }));
  if (printed) noteFailure(unit, printed, "logged by a library");
}

/** @param {any} traced */
function notePino({ arguments: [fields, message, number] }) {
  const level = PINO_LEVELS.find(([lowest]) => number >= lowest)?.[1];
  if (level) noteLog("pino", level, [message, errorIn(fields)].filter(Boolean));
}

/** @param {any} info */
function noteWinston(info) {
  const level = /^(error|crit|alert|emerg)/.test(info.level) ? "error" : info.level.startsWith("warn") ? "warning" : undefined;
  if (level) noteLog("winston", level, isError(info) ? [info] : [info.message, info[Symbol.for("splat")]?.map(errorIn).find(Boolean)].filter(Boolean));
}

export function watchLogs() {
  before(console, "error", "logs", (_console, values) => noteLog("console", "error", values));
  before(console, "warn", "logs", (_console, values) => noteLog("console", "warning", values));
  subscribe("tracing:pino_asJson:start", quietly("logs", notePino));
  whenExported({ name: "winston", hides: "error" }, /\/winston\/lib\/winston\/logger\.js$/, (Logger) => {
    before(Logger.prototype, "write", "logs", (_logger, [info]) => noteWinston(info));
  });
  const nest = { file: /\/@nestjs\/common\/services\/console-logger\.service\.js$/, statement: /this\.options = / };
  whenReached({ name: "Nest's logger" }, nest, (logger) => {
    for (const [method, level] of /** @type {const} */ ([["fatal", "critical"], ["error", "error"], ["warn", "warning"]])) {
      before(ownerOf(logger, "error"), method, "logs", (_logger, values) => noteLog("nest", level, values.filter(Boolean)));
    }
  });
}
