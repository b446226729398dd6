// Starts each tap, and answers the host's questions.

import Module from "node:module";
import { LINES, ROUTES, TABLES } from "../protocol.js";
import { watchBackground } from "./background.js";
import { watchBullMq } from "./bullmq.js";
import { watchFetch } from "./calls/fetch.js";
import { watchHttpCalls } from "./calls/http.js";
import { sendCoverage, startCoverage, takeCoverage } from "./code/coverage.js";
import { connectInspector } from "./code/inspector.js";
import { watchLibraries } from "./code/libraries.js";
import { listeners, ownScripts, watchScripts } from "./code/scripts.js";
import { watchCompiling } from "./compiling.js";
import { watchConnections } from "./connections.js";
import { watchLogs } from "./errors/logs.js";
import { watchThrows } from "./errors/thrown.js";
import { watchRequests } from "./http/requests.js";
import { flushAtOnce, openLink } from "./link.js";
import { watchMail } from "./mail.js";
import { quietly } from "./patching.js";
import { self, update } from "./process.js";
import { watchExpress } from "./routes/express.js";
import { watchFileRoutes } from "./routes/files.js";
import { watchRegistered } from "./routes/registered.js";
import { routes, watchRoutes } from "./routes/table.js";
import { recordsLines, stage, wallMs } from "./setup.js";
import { watchBuilders } from "./sql/builders.js";
import { catalog } from "./sql/databases.js";
import { watchPg } from "./sql/pg.js";
import { watchPostgres } from "./sql/postgres.js";
import { watchPrisma } from "./sql/prisma.js";
import { watchSqlite } from "./sql/sqlite.js";
import { listenOnStage, resolveAllNames } from "./stage/addresses.js";
import { context, openUnits } from "./unit.js";
import { watchForUnwatched } from "./unwatched.js";

/** @type {[Server.ServerTap, ...(() => void)[]][]} */
const TAPS = [
  ["requests", watchRequests, watchRoutes, watchExpress, watchRegistered, watchFileRoutes, watchCompiling],
  ["logs", watchLogs, watchThrows],
  ["sql", watchPg, watchPostgres, watchSqlite, watchBuilders, watchPrisma],
  ["calls", watchFetch, watchHttpCalls, watchConnections],
  ["mail", watchMail],
  ["jobs", watchBullMq, watchForUnwatched],
  ["background", watchBackground],
];

/** @param {string} question @returns {object} */
function answerTo(question) {
  if (question === TABLES) return catalog();
  if (question === ROUTES) return routes();
  if (question === LINES) return { ...takeCoverage(), isAnswer: true };
  return "action" in JSON.parse(question) ? { kind: "caches" } : { kind: "user", isDjango: false };
}

/** A process matters to the host once it runs the project's code. @param {import("./code/scripts.js").Script} script */
function noteOwnScript({ file, path, isModule, map }) {
  if (ownScripts.size === 1) context.run(undefined, openLink, answerTo);
  // What a bundler loads, it loads again when the file changes.
  if (!file || self.compiles || !(isModule || path in /** @type {any} */ (Module)._cache)) return;
  for (const each of [file, ...(map?.files() ?? [])]) self.loaded[each] = wallMs();
  update({});
}

function sayLastWords() {
  if (!ownScripts.size) return;
  for (const unit of openUnits) unit.report();
  if (recordsLines) sendCoverage();
  flushAtOnce();
}

/** Throws if the inspector cannot be used, before anything of the app's is changed. */
export function startAgent() {
  connectInspector();
  if (recordsLines) startCoverage();
  watchScripts();
  watchLibraries();
  listeners.own.push(noteOwnScript);
  for (const [tap, ...starts] of TAPS) for (const start of starts) quietly(tap, start)();
  if (stage) resolveAllNames();
  if (stage?.movedPorts) listenOnStage(stage.movedPorts);
  process.on("exit", quietly("requests", sayLastWords));
  Module.syncBuiltinESMExports();
}
