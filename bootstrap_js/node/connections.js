// The sockets that the app opens. Each is known by its first bytes, so that a driver which no hook found is still a gap.

import { Socket } from "node:net";
import tls from "node:tls";
import { quietly, wrap } from "./patching.js";
import { blindTo, self } from "./process.js";
import { context, current } from "./unit.js";

const HTTP = /^[A-Z]+ \S+ HTTP\/1/;
const REDIS = /^\*\d+\r\n/;
const HANDS_OVER_IN_REDIS = /^\*\d+\r\n\$\d+\r\n([lr]push|xadd|publish)\r\n/i;
/** A start-up packet, or a request for TLS. */
const POSTGRES = ["00030000", "00030002", "04d2162f", "04d2162e"];
const WRITES = ["write", "end"];
const FIRST_BYTES = 2000;

/** @param {unknown} piece @param {number} count */
const startOf = (piece, count) => (typeof piece === "string" ? Buffer.from(piece.slice(0, count), "latin1") : Buffer.from(/** @type {Uint8Array} */ (piece).subarray(0, count)));

/** @param {Buffer} start @param {string} address @returns {"redis" | undefined} */
function noteProtocol(start, address) {
  const text = start.toString("latin1");
  const unlessWatched = (/** @type {RegExp} */ library, /** @type {string} */ kind, /** @type {Server.Sort} */ hides) =>
    void (self.watched.some((name) => library.test(name)) || blindTo(`the app reaches ${kind} at ${address} with a library that Reticle does not watch`, hides));
  if (REDIS.test(text)) return "redis";
  if (POSTGRES.includes(start.toString("hex", 4, 8))) return unlessWatched(/^(pg|postgres\.js)$/, "PostgreSQL", "sql");
  if (/^(EHLO|HELO|LHLO) /.test(text)) return unlessWatched(/^nodemailer$/, "a mail server", "mail");
  // A long address may fill all that is looked at.
  if (!HTTP.test(text) && !/^[A-Z]+ \/\S+$/.test(text)) blindTo(`the app has opened a connection to ${address} that Reticle does not watch`, "any");
  return undefined;
}

/** @param {Socket} socket @param {any[]} args */
function watchWrites(socket, args) {
  const [first, second] = args.flat();
  const port = typeof first === "object" ? first?.port : Number(first);
  if (!port || Object.hasOwn(socket, "write")) return; // Tools talk among themselves over Unix sockets.
  const address = `${first.host ?? (typeof second === "string" ? second : "localhost")}:${port}`;
  let isRedis = false;
  const note = quietly("calls", (/** @type {unknown} */ piece) => {
    if (!piece || typeof piece === "function") return;
    isRedis ||= noteProtocol(startOf(piece, FIRST_BYTES), address) === "redis";
    if (!isRedis) return WRITES.forEach((name) => Reflect.deleteProperty(socket, name));
    const command = HANDS_OVER_IN_REDIS.exec(startOf(piece, 40).toString("latin1"))?.[1];
    if (command) current()?.blindTo(`the app handed work to Redis with ${command.toUpperCase()}, and Reticle does not follow it`, "any");
  });
  for (const name of WRITES) wrap(socket, name, (write, self, given) => (note(given[0]), Reflect.apply(write, self, given)));
}

/** A socket outlives the unit that opened it. With that unit's context, it would give other units' work to it. @type {import("./patching.js").Instead} */
const inNoUnit = (original, self, args) => context.run(undefined, Reflect.apply, original, self, args);

export function watchConnections() {
  const watchQuietly = quietly("calls", watchWrites);
  wrap(Socket.prototype, "connect", (connect, socket, args) => {
    const result = inNoUnit(connect, socket, args);
    watchQuietly(socket, args);
    return result;
  });
  wrap(tls, "connect", inNoUnit);
}
