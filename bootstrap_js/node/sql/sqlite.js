// better-sqlite3, libSQL and node:sqlite. All three answer at once, through the same few methods.

import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { noteWatched, whenExported } from "../code/libraries.js";
import { quietly, wrap, wrapOnce } from "../patching.js";
import { blindTo } from "../process.js";
import { stage } from "../setup.js";
import { askStage } from "../stage/control.js";
import { usesDatabase } from "./databases.js";
import { Asker, Ledger } from "./ledger.js";
import { holdClock } from "./sqlite-clock.js";
import { shapeOf } from "./text.js";

/** @typedef {{database: any, ledger: Ledger}} Connection */

/** @type {WeakMap<object, Connection>} */
const connections = new WeakMap();
/** @type {WeakMap<object, Connection & {sql: string}>} */
const statements = new WeakMap();
/** libSQL's `all` calls its `iterate`. */
let isRunning = false;

/** @param {string} method @param {string} sql @param {any} result */
function rowsOf(method, sql, result) {
  if (method === "run") return Number(result.changes);
  if (method === "all") return result.length;
  // A write has changed all of its rows before it returns the first.
  return method === "get" && (!result || shapeOf(sql).word === "select") ? Number(Boolean(result)) : null;
}

const note = quietly("sql", (/** @type {Connection} */ { database, ledger }, /** @type {Asker} */ asker, /** @type {import("./ledger.js").Outcome} */ outcome) => {
  const isOpen = database.isOpen ?? database.open ?? true;
  ledger.ran(asker, { ...outcome, inTransaction: isOpen ? (database.inTransaction ?? database.isTransaction) : false });
});
const askerNow = quietly("sql", () => new Asker());

/** @param {Connection} connection @param {string} method @param {string} sql @param {any[]} args @param {() => any} work */
function follow(connection, method, sql, args, work) {
  const asker = isRunning ? undefined : askerNow();
  if (!asker) return work();
  const values = args.flatMap((each) => (each && typeof each === "object" && !ArrayBuffer.isView(each) ? Object.values(each) : [each]));
  isRunning = true;
  try {
    const result = work();
    note(connection, asker, { sql, values, rows: quietly("sql", rowsOf)(method, sql, result) });
    return result;
  } catch (error) {
    note(connection, asker, { sql, error });
    throw error;
  } finally {
    isRunning = false;
  }
}

/** @param {object} prototype */
function watchStatements(prototype) {
  for (const method of ["run", "get", "all", "iterate"]) {
    wrapOnce(prototype, method, (original, statement, args) => {
      const known = statements.get(statement);
      const work = () => Reflect.apply(original, statement, args);
      return known ? follow(known, method, known.sql, args, work) : work();
    });
  }
}

/** @type {import("../patching.js").Instead} */
function prepare(original, database, args) {
  const [connection, sql] = [connections.get(database), String(args[0])];
  try {
    const statement = Reflect.apply(original, database, args);
    if (connection) quietly("sql", () => (statements.set(statement, { ...connection, sql }), watchStatements(Object.getPrototypeOf(statement))))();
    return statement;
  } catch (error) {
    const asker = connection && askerNow();
    if (asker) note(connection, asker, { sql, error });
    throw error;
  }
}

/** @type {import("../patching.js").Instead} */
function exec(original, database, args) {
  const connection = connections.get(database);
  const work = () => Reflect.apply(original, database, args);
  return connection ? follow(connection, "exec", String(args[0]), [], work) : work();
}

/** Empty for a database in memory. @param {unknown} given */
function fileOf(given) {
  const name = given instanceof URL ? fileURLToPath(given) : typeof given === "string" ? given.trim() : "";
  if (!name || /^(file:)?:memory:|mode=memory|^\w\w+:\/\/\w/.test(name)) return "";
  const path = resolve(name.startsWith("file:") ? decodeURIComponent(name.replace(/^file:(\/\/)?|\?.*/g, "")) : name);
  return existsSync(path) ? realpathSync(path) : existsSync(dirname(path)) ? join(realpathSync(dirname(path)), basename(path)) : path;
}

/** On a stage, the file is one that the stage puts back. @param {any} Database @param {any[]} args @param {Function} newTarget */
function open(Database, args, newTarget) {
  const wanted = quietly("sql", fileOf)(args[0]) ?? "";
  const file = (stage && wanted && quietly("sql", askStage)({ kind: "opening", path: wanted })?.path) || wanted;
  const database = Reflect.construct(Database, file === wanted ? args : [file, ...args.slice(1)], newTarget);
  quietly("sql", () => {
    connections.set(database, { database, ledger: new Ledger("sqlite", usesDatabase({ dialect: "sqlite", name: file })) });
    if (stage?.clock) holdClock(database, () => new Database(":memory:"));
  })();
  return database;
}

/** Returns the class to give to the app. @param {any} Database @param {() => void} [onOpen] */
function watched(Database, onOpen) {
  wrap(Database.prototype, "prepare", prepare);
  wrap(Database.prototype, "exec", exec);
  return new Proxy(Database, {
    construct: (target, args, newTarget) => (onOpen?.(), open(target, args, newTarget)),
    apply: (target, self, args) => (String(target).startsWith("function Database(") ? open(target, args, target) : Reflect.apply(target, self, args)),
  });
}

/** An `import` of it passes no hook, so it is loaded ahead, without its warning that it is experimental. */
function watchBuiltIn() {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  const sqlite = /** @type {any} */ (process).getBuiltinModule?.("node:sqlite");
  process.emitWarning = emitWarning;
  if (!sqlite) return;
  const { prototype } = sqlite.DatabaseSync;
  wrap(prototype, "createTagStore", (original, database, args) => {
    blindTo("the app uses a tag store of node:sqlite, which Reticle does not watch", "sql");
    return Reflect.apply(original, database, args);
  });
  const given = watched(sqlite.DatabaseSync, () => noteWatched({ name: "node:sqlite", hides: "sql" }));
  for (const name of Object.keys(sqlite)) if (sqlite[name]?.prototype === prototype) sqlite[name] = given;
}

export function watchSqlite() {
  whenExported({ name: "better-sqlite3", hides: "sql" }, /\/better-sqlite3\/lib\/(index|\w+-(x|arm)64)\.js$/, (Database) => watched(Database));
  whenExported({ name: "libsql", hides: "sql" }, /\/node_modules\/libsql\/index\.js$/, (Database) => watched(Database));
  watchBuiltIn();
}
