// One unit's evidence, and the context that carries it through the app's callbacks and promises.

import { AsyncLocalStorage } from "node:async_hooks";
import { send } from "./link.js";
import { freshId, self } from "./process.js";
import { soon, wallMs } from "./setup.js";

/** Each kind has room of its own, so that a loop of reads or warnings hides no write or error. */
const LIMITS = { read: 1000, write: 1000, warning: 100, error: 100, exception: 20, caught: 100, mail: 100, call: 200, job: 500 };
/** Work that nothing follows, such as a native library's, may still come back to a unit that has closed. */
const GRACE_MS = 1000;

/** @typedef {"exceptions" | "caught" | "logs" | "sql" | "mail" | "unsent" | "calls" | "started" | "unwatched"} Field */
/**
 * @typedef {object} Context
 * @property {Unit} [unit]
 * @property {Unit[]} [sharers] other units, for which a library does the same work in one batch
 * @property {import("./code/places.js").Place[]} [places] where the app asked for it, since the stack no longer says
 * @property {boolean} [isFetching]
 */

/** @type {AsyncLocalStorage<Context | undefined>} */
export const context = new AsyncLocalStorage();
/** @type {Set<Unit>} */
export const openUnits = new Set();

/** A context can outlive its unit, in a timer or a loop that the unit happened to start. */
export function current() {
  const unit = context.getStore()?.unit;
  return unit && (openUnits.has(unit) || wallMs() < unit.closedAt + GRACE_MS) ? unit : undefined;
}

/** For a callback that a shared connection or a pool will call. @template {Function} F @param {F} callback @returns {F} */
export function bound(callback) {
  const store = context.getStore();
  return /** @type {any} */ (
    /** @this {unknown} @param {unknown[]} args */
    function (...args) {
      return context.run(store, Reflect.apply, callback, this, args);
    }
  );
}

/** Work was done for no known unit, so it may have been for any that is open. @param {string} what @param {Server.Sort} hides */
export function noteUntraced(what, hides) {
  for (const unit of openUnits) unit.blindTo(`${what} could not be traced to a request or a job`, hides);
}

export class Unit {
  /** Called as each begins. @type {((unit: Unit) => void)[]} */
  static onBegin = [];
  /** Each adds what is known only when a unit is reported. @type {((unit: Unit, report: Server.Handled) => void)[]} */
  static onReport = [];

  /** @param {Partial<Server.Handled>} head */
  constructor(head) {
    /** @type {Server.Handled & {began: number}} */
    this.head = { kind: "handled", id: freshId(), process: self.id, began: wallMs(), ...head };
    this.closedAt = 0;
    /** What an audit asks to go wrong in it. */
    this.fault = "";
    /** The host has no use for it. */
    this.isDropped = false;
    this.hasEnded = false;
    this.holds = 1;
    /** @type {Partial<Record<keyof typeof LIMITS, number>>} */
    this.counts = {};
    openUnits.add(this);
    for (const prepare of Unit.onBegin) prepare(this);
  }

  /** @template {Field} F @param {F} field @param {keyof typeof LIMITS} room @param {NonNullable<Server.Handled[F]>[number]} entry */
  add(field, room, entry) {
    const count = (this.counts[room] = (this.counts[room] ?? 0) + 1);
    if (count > LIMITS[room]) this.head.cut = true;
    else /** @type {unknown[]} */ (this.head[field] ??= []).push(entry);
    this.changed();
  }

  /** @param {string} what @param {Server.Sort} hides */
  blindTo(what, hides) {
    if (!this.head.unwatched?.some((each) => each.what === what)) this.add("unwatched", "warning", { what, hides });
  }

  /** @param {Server.ServerTap} tap */
  tapFailed(tap) {
    this.head.failedTaps = [...new Set(this.head.failedTaps).add(tap)];
    this.changed();
  }

  /** For work that may outlive the response. Returns what lets go. */
  hold() {
    let isHeld = true;
    this.holds += 1;
    if (!openUnits.has(this)) this.report();
    openUnits.add(this);
    return () => {
      if (isHeld) this.release();
      isHeld = false;
    };
  }

  /** The promises that wait for the work get their turn first, since they may start more. */
  release() {
    if (this.holds > 1) return void (this.holds -= 1);
    soon(() => {
      this.holds -= 1;
      if (!this.holds && openUnits.delete(this)) this.closedAt = wallMs();
      this.report();
    });
  }

  end() {
    if (this.hasEnded) return;
    this.hasEnded = true;
    if (this.holds > 1) this.report();
    this.release();
  }

  changed() {
    if (this.hasEnded) this.report();
  }

  report() {
    if (!this.isDropped) send(this, () => this.toReport());
  }

  toReport() {
    const report = { ...this.head, open: this.holds > 0, lines: self.countsLines ? {} : null };
    for (const complete of Unit.onReport) complete(this, report);
    const entries = [report.exceptions, report.logs, report.sql, report.mail, report.calls, report.started].flat();
    const files = [report.handler?.file, ...entries.map((each) => each?.source?.replace(/:\d+$/, ""))];
    return { ...report, files: [...new Set(files)].filter(Boolean).sort() };
  }
}
