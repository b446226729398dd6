// Errors as they are thrown, whoever catches them, and those that nobody does.

import { ask, objectOf, session } from "../code/inspector.js";
import { ownFrames, placeOfLocation } from "../code/places.js";
import { flush } from "../link.js";
import { before, quietly } from "../patching.js";
import { blindTo } from "../process.js";
import { current } from "../unit.js";
import { isError, origins } from "./describe.js";
import { noteFailure, noteRaised } from "./failures.js";

const NOT_THE_APP = ["node_modules", "^node:", "node-agent\\.cjs$"];
/** Next.js throws to redirect, and React to wait or to give up a render. */
const STEERS = /^(NEXT_|BAILOUT_|DYNAMIC_SERVER_USAGE|HANGING_PROMISE)|^Suspense Exception/;

/** The app goes on as soon as this returns. @param {import("node:inspector").Debugger.PausedEventDataType} paused */
function noteThrown({ data, callFrames }) {
  const unit = current();
  const { objectId, subtype } = /** @type {{objectId?: string, subtype?: string}} */ (data ?? {});
  if (!unit || !objectId || subtype !== "error" || !callFrames.some(({ location }) => placeOfLocation(location))) return;
  const error = objectOf(objectId);
  if (!isError(error) || STEERS.test(String(/** @type {any} */ (error).digest ?? error.message))) return;
  const top = placeOfLocation(callFrames[0].location);
  if (!origins.has(error)) {
    // Only a stack trace has the functions that await this one.
    const outer = ownFrames();
    origins.set(error, { places: top ? [top, ...outer.slice(1)] : outer });
  }
  noteFailure(unit, error, top ? "thrown" : "thrown by a library");
}

/** @param {unknown} error */
function noteUncaught(error) {
  const unit = current();
  if (unit) noteRaised(unit, error);
  unit?.report();
  flush();
}

export function watchThrows() {
  process.on("uncaughtExceptionMonitor", quietly("logs", noteUncaught));
  // A listener of our own would keep the process from ending.
  before(process, "emit", "logs", (_process, [event, reason]) => event === "unhandledRejection" && noteUncaught(reason));
  if ([...process.execArgv, process.env.NODE_OPTIONS].some((each) => each?.includes("--inspect"))) {
    return void blindTo("a debugger would stop at each error that Reticle looks at, so those that the app catches are not seen; run it without --inspect", "error");
  }
  const note = quietly("logs", noteThrown);
  session.on("Debugger.paused", ({ params }) => note(params));
  ask("Debugger.setBlackboxPatterns", { patterns: NOT_THE_APP });
  ask("Debugger.setPauseOnExceptions", { state: "all" });
}
