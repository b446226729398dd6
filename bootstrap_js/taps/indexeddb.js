// IndexedDB: a write counts when its transaction completes.

import { current, tagEvents } from "../core/cause.js";
import { emit } from "../core/emit.js";
import { guarded } from "../core/patch.js";
import { begin } from "../core/work.js";

const { after, listen } = guarded("indexeddb");

/** @type {WeakMap<IDBTransaction, Set<string>>} The object stores that each one wrote to. */
const written = new WeakMap();

/** @param {IDBTransaction} transaction */
function follow(transaction) {
  const cause = current();
  const done = begin(cause, "storage");
  /** @type {Set<string>} */
  const stores = new Set();
  written.set(transaction, stores);
  // The events of its requests pass through the transaction on their way down.
  tagEvents(transaction, ["success", "error", "complete", "abort"], () => cause);
  listen(transaction, "complete", () => {
    done();
    for (const key of stores) emit("storage.change", { area: "indexeddb", key }, cause);
  });
  listen(transaction, "abort", () => {
    done();
    if (transaction.mode === "readonly") return;
    const { error } = transaction;
    const key = [...transaction.objectStoreNames].join(", ");
    emit("storage.abort", { key, message: error ? `${error.name}: ${error.message}` : "aborted by the app" }, cause);
  });
}

/** @param {Scope} scope */
export function tapIndexedDb(scope) {
  after(scope.IDBDatabase?.prototype, "transaction", follow);
  for (const method of ["add", "put", "delete", "clear"]) {
    after(scope.IDBObjectStore?.prototype, method, (_request, store) => written.get(store.transaction)?.add(store.name));
  }
  for (const method of ["open", "deleteDatabase"]) {
    after(scope.IDBFactory?.prototype, method, (request) => {
      const cause = current();
      const done = begin(cause, "storage");
      tagEvents(request, ["upgradeneeded", "success", "error", "blocked"], () => cause);
      for (const type of ["success", "error", "blocked"]) listen(request, type, done);
    });
  }
}
