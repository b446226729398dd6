// The databases that this process has opened. The host reads their rows and their tables for itself.

import { isLoopback } from "../http/site.js";
import { list, self } from "../process.js";
import { stage } from "../setup.js";

let areAllRead = true;

/** Says whether the host can read it. @param {Server.Database} database */
export function usesDatabase(database) {
  const { name, host = "" } = database;
  const isRead = Boolean(name) && (Boolean(stage) || !host || host.startsWith("/") || isLoopback(host));
  list("databases", database);
  areAllRead &&= isRead;
  return isRead;
}

/** @param {{database?: string, host?: string, port?: number, user?: unknown, password?: unknown}} options */
export function usesPostgres({ database, host, port, user, password }) {
  const text = (/** @type {unknown} */ value) => (typeof value === "string" ? value : "");
  return usesDatabase({ dialect: "postgres", name: database || text(user), host, port: Number(port), user: text(user), password: text(password) });
}

/** @returns {Server.Catalog} */
export function catalog() {
  const isWaitingForServer = self.watched.some((name) => /^(pg|postgres\.js)$/.test(name)) && !self.databases.some((each) => each.dialect === "postgres");
  return { kind: "catalog", process: self.id, tables: [], isLeftToHost: self.databases.length > 0, isWhole: areAllRead && !(isWaitingForServer && self.databases.length) };
}
