// node-postgres, and so Knex, Kysely, Sequelize and Prisma's adapter.

import { whenReached } from "../code/libraries.js";
import { callers, keepingCallers } from "../code/places.js";
import { noteFailedStatement } from "../errors/failures.js";
import { before, ownerOf, quietly, whenSettled, wrap } from "../patching.js";
import { bound, current } from "../unit.js";
import { usesPostgres } from "./databases.js";
import { Asker, Ledger, ledgerOf } from "./ledger.js";

/** @type {import("../code/libraries.js").Library} */
const PG = { name: "pg", hides: "sql" };

/** @param {any} client */
const ledgerFor = (client) => ledgerOf(client, () => new Ledger("postgres", usesPostgres(client)));

/** Returns what to call with its outcome. @param {any} client @param {any[]} args */
function begin(client, [config, given]) {
  const [ledger, asker] = [ledgerFor(client), new Asker()];
  const sql = typeof config === "string" ? config : (config.text ?? config.cursor?.text ?? client.connection?.parsedStatements?.[config.name] ?? "");
  const values = Array.isArray(given) ? given : config.values;
  let isDone = false;
  return quietly("sql", (/** @type {unknown} */ error, /** @type {any} */ result) => {
    if (!isDone) ledger.ran(asker, { sql, values, error, rows: Array.isArray(result) ? null : result?.rowCount });
    isDone = true;
  });
}

const beginQuietly = quietly("sql", begin);

/** @type {import("../patching.js").Instead} */
function query(original, client, args) {
  const [config] = args;
  const done = config ? beginQuietly(client, args) : undefined;
  if (!done) return Reflect.apply(original, client, args);
  const follow = (/** @type {Function} */ callback) => bound((/** @type {unknown[]} */ ...outcome) => (done(outcome[0], outcome[1]), callback(...outcome)));
  const given = args.map((each) => (typeof each === "function" ? follow(each) : each));
  if (typeof config.submit === "function") {
    // A cursor or a stream ends when the app has read it, which may be never.
    if (!args.some((each) => typeof each === "function")) done(undefined, undefined);
  } else if (typeof config.callback === "function") given[0] = { ...config, callback: follow(config.callback) };
  try {
    const result = Reflect.apply(original, client, given);
    return typeof result?.then === "function" ? whenSettled(result, "sql", done) : result;
  } catch (error) {
    done(error, undefined);
    throw error;
  }
}

/** A pool calls back in the context of whoever freed the connection. @type {import("../patching.js").Instead} */
function connect(original, owner, [callback]) {
  const unit = current();
  if (!unit) return Reflect.apply(original, owner, [typeof callback === "function" ? bound(callback) : callback]);
  const [places, release] = [quietly("sql", callers)() ?? [], unit.hold()];
  const done = (/** @type {unknown} */ error) => (release(), error && noteFailedStatement(unit, error, places));
  if (typeof callback !== "function") return whenSettled(Reflect.apply(original, owner, []), "sql", done);
  return Reflect.apply(original, owner, [bound((/** @type {unknown[]} */ ...outcome) => (quietly("sql", done)(outcome[0]), callback(...outcome)))]);
}

/** @type {import("../patching.js").Instead} */
const queryOnPool = (original, pool, args) => keepingCallers(original, pool, args.map((each) => (typeof each === "function" ? bound(each) : each)));

export function watchPg() {
  whenReached(PG, { file: /\/pg\/lib\/client\.js$/, statement: /this\.connectionParameters = / }, (client) => {
    const prototype = ownerOf(client, "query");
    wrap(prototype, "query", query);
    before(prototype, "connect", "sql", ledgerFor);
  });
  whenReached(PG, { file: /\/pg-pool\/index\.js$/, statement: /this\.options = / }, (pool) => {
    const prototype = ownerOf(pool, "_pulseQueue");
    wrap(prototype, "connect", connect);
    wrap(prototype, "query", queryOnPool);
  });
}
