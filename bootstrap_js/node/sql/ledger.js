// Follows one database connection's transaction, to tell which writes were kept.

import { callers, spell } from "../code/places.js";
import { noteFailedStatement } from "../errors/failures.js";
import { wallMs } from "../setup.js";
import { context, current, noteUntraced } from "../unit.js";
import { firstWord, shapeOf } from "./text.js";

/** None of these reads or changes a row. */
const UNTOLD = new Set(
  `begin start commit end rollback abort savepoint release set reset pragma show discard deallocate close listen unlisten notify
  fetch move lock vacuum analyze`.split(/\s+/),
);
const MAX_VALUES = 100;
const MAX_VALUE_CHARS = 200;

/** @typedef {import("../unit.js").Unit} Unit */
/**
 * @typedef {object} Outcome
 * @property {string} sql
 * @property {unknown} [values]
 * @property {unknown} [error]
 * @property {number | null} [rows]
 * @property {boolean} [inTransaction] if the driver can tell
 */

/** @param {unknown} values */
function shortValues(values) {
  const given = Object.values(values ?? []).slice(0, MAX_VALUES);
  return given.filter((each) => ["string", "number", "bigint"].includes(typeof each)).map(String).filter((each) => each.length <= MAX_VALUE_CHARS);
}

/** Who asked for a statement. It is taken as the app calls, since the answer comes in the connection's context. */
export class Asker {
  /** @param {import("../code/places.js").Place[]} [places] */
  constructor(places) {
    const unit = current();
    this.units = unit ? [unit, ...(context.getStore()?.sharers ?? [])] : [];
    this.places = places?.length ? places : unit ? callers() : [];
    this.releases = this.units.map((each) => each.hold());
    this.began = performance.now();
  }

  release() {
    for (const release of this.releases) release();
  }
}

export class Ledger {
  /** @param {Server.Dialect} dialect @param {boolean} [areRowsRead] by the host, which then sees a write that no unit claims */
  constructor(dialect, areRowsRead = true) {
    this.dialect = dialect;
    this.areRowsRead = areRowsRead;
    /** @type {{entry: Server.Statement, units: Unit[]}[]} */
    this.pending = [];
    /** @type {Map<string, number>} */
    this.savepoints = new Map();
    this.wasBegun = this.isAborted = false;
  }

  /** @param {boolean} isKept */
  finish(isKept) {
    for (const { entry, units } of isKept && !this.isAborted ? this.pending : []) {
      entry.committed = true;
      for (const unit of units) unit.changed();
    }
    this.pending = [];
    this.savepoints.clear();
    this.wasBegun = this.isAborted = false;
  }

  /** @param {string} savepoint */
  rollBackTo(savepoint) {
    this.pending.splice(this.savepoints.get(savepoint) ?? 0);
    this.isAborted = false;
  }

  /** @param {string} statement */
  steer(statement) {
    const word = firstWord(statement);
    const name = statement.toLowerCase().replace(/^.*?\b(savepoint|to)( savepoint)? /, "");
    if (word === "begin" || word === "start") this.wasBegun = true;
    else if (word === "commit" || word === "end") this.finish(true);
    else if (word === "savepoint") this.savepoints.set(name, this.pending.length);
    else if (word === "rollback" && / to /i.test(statement)) this.rollBackTo(name);
    else if (word === "rollback" || word === "abort") this.finish(false);
  }

  /** @param {Asker} asker @param {Outcome} outcome @param {string} word @param {string} text */
  note({ units, places, began }, { error, rows, values }, word, text) {
    const isRead = word === "select";
    if (!units.length && !isRead && !this.areRowsRead) noteUntraced(`the statement \`${text.slice(0, 60)}\``, "sql");
    if (!units.length || (error && isRead)) return;
    const ms = Math.round((performance.now() - began) * 100) / 100;
    /** @type {Server.Statement} */
    const entry = { sql: text, dialect: this.dialect, rows: error ? 0 : (rows ?? null), at: wallMs() - ms, ms, source: spell(places[0]) };
    if (error) entry.failed = true;
    else this.pending.push({ entry, units });
    if (!isRead && !error) entry.values = shortValues(values);
    for (const unit of units) unit.add("sql", isRead ? "read" : "write", entry);
  }

  /** @param {Asker} asker @param {Outcome} outcome */
  ran(asker, outcome) {
    asker.release();
    const { error, inTransaction } = outcome;
    const { word, text } = shapeOf(outcome.sql);
    const isScript = text.includes(";");
    if (text && (isScript || !UNTOLD.has(word))) this.note(asker, outcome, word, text);
    if (error) {
      for (const unit of asker.units) noteFailedStatement(unit, error, asker.places);
      // After an error, PostgreSQL answers COMMIT by rolling back.
      if ((inTransaction ?? this.wasBegun) && (word !== "commit" || inTransaction)) this.isAborted ||= this.dialect === "postgres";
      else this.finish(false);
      return;
    }
    if (isScript || UNTOLD.has(word)) for (const statement of text.split(/; ?/)) this.steer(statement);
    if (!(inTransaction ?? this.wasBegun)) this.finish(true);
  }
}

/** @type {WeakMap<object, Ledger>} */
const ledgers = new WeakMap();

/** @param {object} connection @param {() => Ledger} open */
export function ledgerOf(connection, open) {
  let ledger = ledgers.get(connection);
  if (!ledger) ledgers.set(connection, (ledger = open()));
  return ledger;
}
