// Work that the app starts and may not wait for. It keeps its unit open, or else is named as a gap.

import childProcess from "node:child_process";
import crypto from "node:crypto";
import { subscribe } from "node:diagnostics_channel";
import fs from "node:fs";
import { basename } from "node:path";
import timers from "node:timers";
import timerPromises from "node:timers/promises";
import { directCaller, ownFrames, spell } from "./code/places.js";
import { origins } from "./errors/describe.js";
import { noteFailure } from "./errors/failures.js";
import { before, quietly, whenSettled, wrap } from "./patching.js";
import { repeat, wallMs } from "./setup.js";
import { current, Unit } from "./unit.js";

/** As for the page's timers. */
const HORIZON_MS = 1500;
/** Past this, a chain of timers is a loop that the unit happened to start. */
const MAX_AFTERMATH_MS = 10_000;
const LOOK_AT_TIMERS_MS = 20;
const CHANGES_FILES = ["writeFile", "appendFile", "copyFile", "cp", "rename", "mkdir", "rm", "unlink"];
const READS_FILES = ["readFile", "readdir", "stat", "access"];

/** @typedef {import("./code/places.js").Place} Place */

/** @type {WeakMap<Unit, {place: Place, isOver: () => boolean}[]>} */
const distant = new WeakMap();
/** `clearTimeout` calls nothing of ours, so they are looked at. @type {Map<{_destroyed?: boolean}, () => void>} */
const running = new Map();
/** @type {NodeJS.Timeout | undefined} */
let looking;

function lookAtTimers() {
  for (const [timer, release] of running) if (timer._destroyed && running.delete(timer)) release();
  if (!running.size) looking = void clearInterval(looking);
}

/** Returns what lets go of the unit. @param {Unit} unit @param {Place} place @param {unknown} delay @param {() => boolean} isOver */
function awaitOrList(unit, place, delay, isOver) {
  const isLoop = unit.hasEnded && wallMs() > unit.head.began + (unit.head.ms ?? 0) + MAX_AFTERMATH_MS;
  if (!(Number(delay) > HORIZON_MS || isLoop)) return unit.hold();
  distant.set(unit, [...(distant.get(unit) ?? []).filter((each) => !each.isOver()), { place, isOver }]);
  return undefined;
}

/**
 * Follows only the calls that the project's own code makes, since libraries keep timers and files of their own.
 * @param {any} owner @param {string} name @param {(unit: Unit, place: Place, args: any[], call: () => any) => unknown} follow
 */
function whenAppCalls(owner, name, follow) {
  wrap(owner, name, (original, self, args) => {
    const unit = current();
    const place = unit && callerQuietly(wrapper);
    const call = () => Reflect.apply(original, self, args);
    return unit && place ? follow(unit, place, args, call) : call();
  });
  const wrapper = owner[name];
}

const callerQuietly = quietly("background", directCaller);

/** @type {Parameters<typeof whenAppCalls>[2]} */
function followTimer(unit, place, args, call) {
  const timer = call();
  const release = awaitOrList(unit, place, timer._idleTimeout, () => timer._destroyed);
  if (!release) return timer;
  running.set(timer, release);
  looking ??= repeat(lookAtTimers, LOOK_AT_TIMERS_MS).unref();
  return timer;
}

/** @type {Parameters<typeof whenAppCalls>[2]} */
function followSleep(unit, place, [delay], call) {
  let isOver = false;
  const sleeping = call();
  const release = awaitOrList(unit, place, delay, () => isOver);
  return whenSettled(sleeping, "background", () => ((isOver = true), release?.()));
}

const noteFailedWork = quietly("background", (/** @type {Unit} */ unit, /** @type {any} */ error, /** @type {Place} */ place) => {
  origins.set(error, { places: [place] });
  noteFailure(unit, error);
});

/** For a function that takes a callback last, or else returns a promise. @param {boolean} mayFail in the usual course @returns {Parameters<typeof whenAppCalls>[2]} */
const followWork = (mayFail) => (unit, place, args, call) => {
  const release = unit.hold();
  const done = (/** @type {unknown} */ error) => (release(), error && !mayFail && noteFailedWork(unit, error, place));
  const callback = args.at(-1);
  if (typeof callback === "function") args[args.length - 1] = (/** @type {unknown[]} */ ...outcome) => (done(outcome[0]), callback(...outcome));
  try {
    const result = call();
    return typeof callback === "function" ? result : whenSettled(result, "background", done);
  } catch (error) {
    release();
    throw error;
  }
};

/** @type {Parameters<typeof whenAppCalls>[2]} */
function followAtOnce(unit, place, _args, call) {
  try {
    return call();
  } catch (error) {
    noteFailedWork(unit, error, place);
    throw error;
  }
}

/** @param {string} what */
function noteUnwatched(what) {
  const unit = current();
  const place = unit && ownFrames()[0];
  if (place) unit.blindTo(`${what}, started at ${spell(place)}, is not watched`, "any");
}

export function watchBackground() {
  for (const owner of [globalThis, timers]) for (const name of ["setTimeout", "setImmediate"]) whenAppCalls(owner, name, followTimer);
  whenAppCalls(timerPromises, "setTimeout", followSleep);
  for (const owner of [fs, fs.promises]) {
    for (const name of [...CHANGES_FILES, ...READS_FILES]) whenAppCalls(owner, name, followWork(READS_FILES.includes(name)));
  }
  for (const name of CHANGES_FILES) whenAppCalls(fs, `${name}Sync`, followAtOnce);
  for (const name of ["pbkdf2", "scrypt"]) whenAppCalls(crypto, name, followWork(true));
  for (const name of ["spawn", "exec", "execFile", "fork", "spawnSync", "execSync", "execFileSync"]) {
    before(childProcess, name, "background", (_module, [command]) => noteUnwatched(`the child process ${basename(String(command).split(" ")[0])}`));
  }
  subscribe("worker_threads", quietly("background", () => noteUnwatched("a worker thread")));
  Unit.onReport.push((unit, report) => {
    const due = distant.get(unit)?.find((each) => !each.isOver());
    if (due) report.unwatched = [...(report.unwatched ?? []), { what: `the timer that was set at ${spell(due.place)} has not run yet`, hides: "any" }];
  });
}
