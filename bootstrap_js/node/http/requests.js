// Each request to a server of `node:http` is a unit, whatever framework answers it.

import http from "node:http";
import https from "node:https";
import { FAULT_HEADER, SERVER_TIMING_NAME } from "../../protocol.js";
import { ownScripts } from "../code/scripts.js";
import { hasHost } from "../link.js";
import { quietly, wrap } from "../patching.js";
import { self, update } from "../process.js";
import { project, stage, wallMs } from "../setup.js";
import { context, openUnits, Unit } from "../unit.js";
import { asksForDocument, hideHeaders, Injection } from "./injection.js";
import { isForwarded, isLoopback, Site } from "./site.js";

/** Names the unit that a server's request to itself belongs to. */
export const UNIT_HEADER = "x-reticle-unit";
const OF_A_DEV_SERVER = /^\/(_next\/(static\/|[\w-]*hmr)|__nextjs|@(vite|fs|id|react-refresh)|node_modules\/|\.svelte-kit\/)/;
const IS_AN_ASSET = /^(script|style|font)$/;

const site = new Site(project.root, __dirname, process.env.RETICLE_ORIGINS?.split(" ") ?? []);
/** @type {Set<number | undefined>} */
const ownPorts = new Set();

/** @typedef {{request: http.IncomingMessage, origin: string, unit?: Unit, injection?: Injection}} Exchange */
/** @type {WeakMap<object, Exchange>} */
const exchanges = new WeakMap();
/** What the routes need to know of a unit. @type {WeakMap<Unit, {path: string, action?: string}>} */
export const asked = new WeakMap();

/** @param {URL} url */
export const isOwnAddress = (url) => ownPorts.has(Number(url.port)) && (isLoopback(url.hostname) || /^(0\.0\.0\.0|\[::\])$/.test(url.hostname));

/** As `writeHead` would, so that ours can be added to them. @param {http.ServerResponse} response @param {any} given */
function setHeaders(response, given) {
  /** @type {[string, any][]} */
  const pairs = !Array.isArray(given) ? Object.entries(given) : Array.isArray(given[0]) ? given : given.flatMap((name, at) => (at % 2 ? [] : [[name, given[at + 1]]]));
  for (const [name] of pairs) response.removeHeader(name);
  for (const [name, value] of pairs) response.appendHeader(name, value);
}

/** The id goes out in a response header, which needs no preflight. @param {Exchange} exchange @param {http.ServerResponse} response @param {number} status */
function answered({ request, origin, unit, injection }, response, status) {
  injection?.changeHeaders(status);
  // A browser counts a cookie's `Expires` from this, and Node would take it from the real clock.
  if (stage?.clock && response.sendDate && !response.hasHeader("date")) response.setHeader("Date", new Date().toUTCString());
  if (!unit) return;
  const header = (/** @type {string} */ name) => String(response.getHeader(name) ?? "");
  // A proxy passes on another agent's id, and a server with none of the project's code is not the app.
  unit.isDropped = header("server-timing").includes(`${SERVER_TIMING_NAME};`) || !ownScripts.size;
  if (unit.isDropped) return;
  const { head } = unit;
  const location = status >= 300 && status < 400 && header("location");
  Object.assign(head, { status, unstamped: false, ms: wallMs() - head.began, attachment: /^attachment/i.test(header("content-disposition")) });
  if (location && URL.canParse(location, head.url)) head.location = new URL(location, head.url).href;
  if (!self.serves) update({ serves: true });
  response.appendHeader("Server-Timing", `${SERVER_TIMING_NAME};desc=${head.id}`);
  if ((request.headers.origin ?? origin) !== origin) response.appendHeader("Access-Control-Expose-Headers", "Server-Timing");
}

const answeredQuietly = quietly("requests", answered);

/** @type {import("../patching.js").Instead} */
function writeHead(original, response, args) {
  const exchange = exchanges.get(response);
  if (!exchange || response.headersSent) return Reflect.apply(original, response, args);
  const given = args.find((each) => each && typeof each === "object");
  if (given) setHeaders(response, given); // A bad header throws here as it would there.
  answeredQuietly(exchange, response, Number(args[0]));
  return Reflect.apply(original, response, args.filter((each) => !given || each !== given));
}

/** Their events come from the socket, in no context. @param {any} emitter @param {import("../unit.js").Context} store */
function bindEvents(emitter, store) {
  const { emit } = emitter;
  /** @param {unknown[]} args */
  emitter.emit = function (...args) {
    return this.listenerCount(args[0]) ? context.run(store, Reflect.apply, emit, this, args) : Reflect.apply(emit, this, args);
  };
}

/** @param {http.IncomingMessage} request @param {http.ServerResponse} response @param {string} origin @param {boolean} isDocument */
function unitFor(request, response, origin, isDocument) {
  const { url = "/", method, headers } = request;
  if (OF_A_DEV_SERVER.test(url) || IS_AN_ASSET.test(String(headers["sec-fetch-dest"])) || !hasHost()) return undefined;
  const unit = new Unit({ method, url: origin + url, status: 500, unstamped: true, isDocument, forwarded: isForwarded(request) });
  if (stage) unit.fault = String(headers[FAULT_HEADER] ?? "");
  asked.set(unit, { path: url.split("?")[0], action: headers["next-action"]?.toString() });
  response.once("close", () => unit.end());
  return unit;
}

/** The context to answer it in. @param {http.IncomingMessage} request @param {http.ServerResponse} response */
function begin(request, response) {
  const origin = site.followedOrigin(request);
  if (!origin) return undefined;
  ownPorts.add(request.socket.localPort);
  const parentId = request.headers[UNIT_HEADER];
  const isDocument = asksForDocument(request);
  const unit = parentId ? [...openUnits].find(({ head }) => head.id === parentId) : unitFor(request, response, origin, isDocument);
  if (parentId) hideHeaders(request, [UNIT_HEADER]);
  else {
    const isServed = isDocument && request.method !== "HEAD" && !isForwarded(request);
    exchanges.set(response, { request, origin, unit, injection: isServed ? new Injection(request, response, origin) : undefined });
  }
  if (!unit) return undefined;
  const store = { unit };
  bindEvents(request, store);
  bindEvents(response, store);
  return store;
}

export function watchRequests() {
  const [beginQuietly, serveQuietly] = [quietly("requests", begin), quietly("requests", site.serve.bind(site))];
  for (const { Server } of [http, https]) {
    wrap(Server.prototype, "emit", (emit, server, args) => {
      if (args[0] !== "request") return Reflect.apply(emit, server, args);
      return serveQuietly(args[1], args[2]) || context.run(beginQuietly(args[1], args[2]), Reflect.apply, emit, server, args);
    });
  }
  wrap(http.ServerResponse.prototype, "writeHead", writeHead);
}
