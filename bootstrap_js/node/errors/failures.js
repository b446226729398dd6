// The errors that arose in a unit. Whether one was raised, logged or swallowed is known only when the unit is reported.

import { rowAt, rowsOf } from "../code/source-text.js";
import { Unit } from "../unit.js";
import { catchAround, expects } from "./catch-clauses.js";
import { causesOf, describe, framesOf, isRefusal, natureOf, origins, wordsOf } from "./describe.js";

const MAX_KEPT = 100;

/**
 * @typedef {object} Failure
 * @property {any} error
 * @property {Server.Raised} raised
 * @property {"thrown" | "thrown by a library" | "logged by a library" | "told"} seen `told` is in the unit's exceptions already
 */

/** @type {WeakMap<Unit, Failure[]>} */
const failures = new WeakMap();

/** @param {Unit} unit @param {unknown} error */
function knownAs(unit, error) {
  const chain = causesOf(error);
  return failures.get(unit)?.filter((each) => chain.includes(each.error) || causesOf(each.error).includes(error)) ?? [];
}

/** @param {Unit} unit @param {Failure} failure */
function keep(unit, failure) {
  const kept = failures.get(unit) ?? [];
  // One that is caught in a loop stands once.
  const isRepeated = (/** @type {Failure} */ { raised, seen }) => seen === failure.seen && raised.source === failure.raised.source && raised.type === failure.raised.type;
  if (kept.length >= MAX_KEPT) unit.head.cut = true;
  else failures.set(unit, [...kept.filter((each) => !isRepeated(each)), failure]);
  unit.changed();
}

/** It may yet be caught. @param {Unit} unit @param {unknown} error @param {Failure["seen"]} [seen] */
export function noteFailure(unit, error, seen = "thrown") {
  const known = knownAs(unit, error);
  if (!known.length) return keep(unit, { error, raised: describe(error), seen });
  for (const each of known) if (each.seen !== "told" && seen !== "thrown by a library") each.seen = seen;
  unit.changed();
}

/** @param {Unit} unit @param {unknown} error @param {import("../code/places.js").Place[]} places where the app ran the statement */
export function noteFailedStatement(unit, error, places) {
  if (typeof error !== "object" || !error) return;
  origins.set(error, { places, isOfDatabase: true });
  noteFailure(unit, error);
}

/** A library has put an error of its own in the place of those that the driver gave. @param {Unit} unit @param {number} since */
export function forgetFailedStatements(unit, since) {
  failures.set(unit, failures.get(unit)?.filter(({ error, raised }) => !origins.get(error)?.isOfDatabase || Number(raised.at) < since) ?? []);
}

/** It left the app's code, or the app logged it. @param {Unit} unit @param {unknown} error @param {import("../code/places.js").Place[]} [places] */
export function noteRaised(unit, error, places, severe = true) {
  const known = knownAs(unit, error);
  if (known.some((each) => each.seen === "told")) return;
  const raised = { ...describe(error, places), severe };
  unit.add("exceptions", severe ? "exception" : "warning", raised);
  if (!severe) return;
  for (const each of known) each.seen = "told";
  if (!known.length) keep(unit, { error, raised, seen: "told" });
}

/** The error whose message a log line repeats. @param {Unit} unit @param {string} text */
export const quotedIn = (unit, text) => failures.get(unit)?.findLast(({ error }) => wordsOf(error).message.length > 3 && text.includes(wordsOf(error).message))?.error;

/** @param {import("../code/places.js").Place[]} frames the innermost first */
function catchFor(frames) {
  for (const { file, line } of frames) {
    const found = catchAround(rowsOf(file), line - 1);
    if (found) return { ...found, file };
  }
  return undefined;
}

/** @param {Failure} failure @param {Server.Handled} report @returns {Server.Caught} */
function asCaught({ error, raised }, report) {
  const frames = framesOf(error);
  const [found, chain] = [catchFor(frames), causesOf(error)];
  const [classes, codes] = [chain.flatMap((each) => [each.name, each.constructor?.name]), chain.map((each) => each.code)].map((words) => words.filter((each) => /^\w+$/.test(each ?? "")).map(String));
  // With no `catch` of the app's around it, a framework took it, and says so in its answer.
  const isBlanket = found ? !expects(found, { classes, codes }) : Number(report.status ?? 0) < 400;
  const isDeliberate = !origins.get(error)?.isOfDatabase && Boolean(frames[0]) && /\b(throw|reject)\b/.test(rowAt(frames[0]));
  const caughtAt = found ? `${found.file}:${found.line}` : null;
  return { ...raised, nature: natureOf(error), by: isBlanket ? "blanket" : "name", caughtAt, onlyAsks: found?.onlyAsks ?? false, isDeliberate };
}

/** @param {Unit} unit @param {Server.Handled} report */
function completeReport(unit, report) {
  const untold = failures.get(unit)?.filter(({ seen }) => seen !== "told");
  if (!untold?.length) return;
  const status = report.status ?? 0;
  const isGrave = (/** @type {Failure} */ { error, raised }) => status >= 500 || (status < 400 && raised.source && !isRefusal(error));
  const raised = untold.filter((each) => each.seen === "logged by a library" && isGrave(each));
  // A framework's error handler may answer 500, and log nothing.
  if (status >= 500 && !raised.length && !report.exceptions?.some((each) => each.severe)) raised.push(...untold.filter((each) => each.raised.source).slice(-1));
  report.exceptions = [...(report.exceptions ?? []), ...raised.map((each) => each.raised)];
  report.caught = untold.filter((each) => each.seen === "thrown" && !raised.includes(each)).map((each) => asCaught(each, report));
}

Unit.onReport.push(completeReport);
