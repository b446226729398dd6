// postgres.js, versions 3 and 4.

import { whenReached } from "../code/libraries.js";
import { callers } from "../code/places.js";
import { before, quietly } from "../patching.js";
import { current } from "../unit.js";
import { usesPostgres } from "./databases.js";
import { Asker, Ledger, ledgerOf } from "./ledger.js";

/** @type {import("../code/libraries.js").Library} */
const POSTGRES = { name: "postgres.js", hides: "sql" };

/** @type {WeakMap<object, import("../code/places.js").Place[]>} */
const madeAt = new WeakMap();
let areRowsRead = true;

/** A query runs when it is awaited, and the stack is empty by then. Its constructor sets `strings` first. @param {object} prototype */
function noteWhereMade(prototype) {
  const note = quietly("sql", (/** @type {object} */ query) => current() && madeAt.set(query, callers()));
  Object.defineProperty(prototype, "strings", {
    configurable: true,
    set(value) {
      Object.defineProperty(this, "strings", { value, writable: true, enumerable: true, configurable: true });
      note(this);
    },
  });
}

/** @param {any} query */
function follow(query) {
  if (query.executed || query.onlyDescribe) return;
  const asker = new Asker(madeAt.get(query));
  let isDone = false;
  /** @param {unknown} error @param {any} [result] */
  function done(error, result) {
    if (isDone) return;
    isDone = true;
    // `state` stands for the connection. A query that failed may have reached none, or have no text.
    const ledger = ledgerOf(query.state ?? query, () => new Ledger("postgres", areRowsRead));
    const [sql, values] = query.built ? [query.built.text, query.built.values] : [query.string ?? query.strings.join("?"), query.parameters];
    ledger.ran(asker, { sql, values: error ? [] : values, error, rows: result?.count });
  }
  before(query, "resolve", "sql", (_query, [result]) => done(undefined, result));
  before(query, "reject", "sql", (_query, [error]) => done(error));
  // A cursor has its own `resolve`, and ends when the app has read it.
  if (query.cursorFn || query.streaming) asker.release();
}

export function watchPostgres() {
  whenReached(POSTGRES, { file: /\/postgres\d*\/(cjs\/)?src\/query\.js$/, statement: /this\.strings = / }, (query) => {
    const prototype = Object.getPrototypeOf(query);
    noteWhereMade(prototype);
    before(prototype, "handle", "sql", follow);
  });
  whenReached(POSTGRES, { file: /\/postgres\d*\/(cjs\/)?src\/index\.js$/, statement: /return (sql\d*)\b/, value: "$1.options", always: true }, (options) => {
    const { database, user, pass, path, host, port } = options;
    areRowsRead = usesPostgres({ database, user, password: pass, host: path ? path.replace(/\/[^/]*$/, "") : host[0], port: port[0] }) && areRowsRead;
  });
}
