// The app's routes, from whichever frameworks it has. They name a request's handler, and lead the crawl.

import { placeOfFunction } from "../code/places.js";
import { listeners } from "../code/scripts.js";
import { asked } from "../http/requests.js";
import { Unit } from "../unit.js";

const MAX_ROUTES = 1000;

/**
 * @typedef {object} Entry
 * @property {string} method or `ALL`
 * @property {string} path with `<name>` for a parameter, `<name?>` for an optional one, and `<name*>` for the rest of the path
 * @property {() => Server.Handler} handler
 */

/** Each gives its routes in the order in which they are tried. @type {(() => Entry[])[]} */
export const sources = [];
/** Each may know a request's handler better than its path tells. @type {((request: {url: string, action?: string}) => Server.Handler | undefined)[]} */
export const namers = [];
/** The app's function for which a framework has registered one of its own. @type {WeakMap<Function, Function>} */
export const standsFor = new WeakMap();

/** @type {(Entry & {pattern: RegExp, named?: Server.Handler})[] | undefined} */
let known;

export const forgetRoutes = () => void (known = undefined);

/** From the `:name` and `*` of Express, Fastify, Hono and React Router. @param {string} path */
export function fromColons(path) {
  const marked = path.replace(/\{\/:(\w+)\}/g, "/:$1?").replace(/\{(\/?\*\w*)\}/g, "$1");
  const spelt = marked.replace(/:(\w+)(?:\([^)]*\)|\{[^}]*\})?(\??)|\*(\w*)/g, (_, name, optional, rest) => (name ? `<${name}${optional}>` : `<${rest || "rest"}*>`));
  return `/${spelt}`.replace(/\/+/g, "/").replace(/(?<=.)\/$/, "");
}

/** @param {string} path */
function patternOf(path) {
  const parts = path.split(/(\/?<\w+[?*]?>)/).map((part, at) => {
    if (at % 2 === 0) return part.replace(/[^\w/]/g, "\\$&");
    const slash = part.startsWith("/") ? "/" : "";
    return part.endsWith("*>") ? `(?:${slash}.*)?` : part.endsWith("?>") ? `(?:${slash}[^/]+)?` : `${slash}[^/]+`;
  });
  return new RegExp(`^${parts.join("")}/?$`, "i");
}

function entries() {
  known ??= sources.flatMap((source) => source()).map((entry) => ({ ...entry, pattern: patternOf(entry.path) }));
  return known;
}

/** @param {Function} given @param {string} otherwise its name, if it has none @returns {Server.Handler} */
export function handlerOf(given, otherwise) {
  const own = standsFor.get(given) ?? given;
  const [name, place] = [own.name.replace(/^(bound )+/, "") || otherwise, placeOfFunction(own)];
  return place ? { name, file: place.file, line: place.line } : { name };
}

/** @returns {Server.Routes} */
export function routes() {
  forgetRoutes();
  /** @type {Map<string, Server.Route>} */
  const byPath = new Map();
  for (const { method, path: whole, handler } of entries().slice(0, MAX_ROUTES)) {
    const path = whole.replace(/\/<\w+\?>/g, "").replaceAll("*>", ">") || "/";
    const parameters = [...whole.matchAll(/<(\w+)(\*?)>/g)].map(([, name, rest]) => ({ name, pattern: rest ? ".*" : "[^/]+" }));
    const takesGet = method === "GET" || method === "ALL";
    if (!byPath.has(path) || (takesGet && !byPath.get(path)?.takesGet)) byPath.set(path, { path, parameters, takesGet, handler: handler() });
  }
  return { kind: "routes", routes: [...byPath.values()] };
}

/** @param {Unit} unit @param {Server.Handled} report */
function nameHandler(unit, report) {
  const request = asked.get(unit);
  if (!request) return;
  const method = report.method === "HEAD" ? "GET" : report.method;
  // Where a framework's page asks for its data.
  const path = request.path.replace(/^\/_next\/data\/[^/]+(.*?)(\/index)?\.json$/, "$1").replace(/\/__data\.json$|(\/_root|\/_)?\.data$/, "") || "/";
  const entry = entries().find((each) => (each.method === method || each.method === "ALL") && each.pattern.test(path));
  const routed = entry && (entry.named ??= entry.handler());
  report.handler = namers.map((namer) => namer({ url: String(report.url), action: request.action })).find(Boolean) ?? routed;
}

export function watchRoutes() {
  listeners.own.push(forgetRoutes);
  Unit.onReport.push((unit, report) => {
    try {
      nameHandler(unit, report);
    } catch {
      // No verdict rests on the handler's name.
    }
  });
}
