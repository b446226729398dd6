// Express 4 and 5.

import { whenExported, whenReached } from "../code/libraries.js";
import { ownFrames, placeOfFunction, spell } from "../code/places.js";
import { forgetRoutes, fromColons, handlerOf, sources, standsFor } from "./table.js";

const EXPRESS = { name: "Express" };
const MAX_DEPTH = 10;

/** @type {Set<any>} */
const apps = new Set();
/** A layer keeps only a pattern of its path. @type {WeakMap<object, {path: unknown, place?: import("../code/places.js").Place}>} */
const layers = new WeakMap();

/** @param {any} Layer @param {any[]} args */
function makeLayer(Layer, args) {
  const layer = new Layer(...args);
  layers.set(layer, { path: args[0], place: ownFrames(12)[0] });
  forgetRoutes();
  return layer;
}

/** @param {any} router @param {string} prefix @returns {{method: string, path: string, layer: any}[]} */
function routesOf(router, prefix, depth = 0) {
  /** @type {any[]} */
  const stack = depth < MAX_DEPTH ? (router?.stack ?? []) : [];
  return stack.flatMap((layer) =>
    [layers.get(layer)?.path].flat().flatMap((own) => {
      if (typeof own !== "string") return [];
      if (!layer.route) return routesOf(layer.handle, `${prefix}/${own}`, depth + 1);
      // Of a method's functions, the last is its handler, and the others are middleware.
      const last = new Map(layer.route.stack.map((/** @type {any} */ each) => [each.method?.toUpperCase() ?? "ALL", each]));
      return [...last].map(([method, each]) => ({ method, path: fromColons(`${prefix}/${own}`), layer: each }));
    }),
  );
}

/** @returns {import("./table.js").Entry[]} */
function entries() {
  const found = [...apps].flatMap((app) => routesOf(app.lazyrouter ? app._router : app.router, app.path()));
  /** @type {Map<string | null, Set<Function>>} */
  const definedAt = new Map();
  for (const { layer } of found) {
    const key = spell(placeOfFunction(layer.handle));
    definedAt.set(key, (definedAt.get(key) ?? new Set()).add(layer.handle));
  }
  return found.map(({ method, path, layer }) => {
    // A wrapper such as `asyncHandler` makes a function for each route at one line.
    const place = placeOfFunction(layer.handle);
    const isWrapped = !standsFor.has(layer.handle) && (!place || Number(definedAt.get(spell(place))?.size) > 1);
    const registered = isWrapped && layers.get(layer)?.place;
    const name = `${method} ${path}`;
    return { method, path, handler: () => (registered ? { name, file: registered.file, line: registered.line } : handlerOf(layer.handle, name)) };
  });
}

export function watchExpress() {
  whenExported(EXPRESS, /\/(express[\w-]*\/lib\/router|router\/lib)\/layer\.js$/, (Layer) => new Proxy(Layer, { construct: makeLayer, apply: (target, _self, args) => makeLayer(target, args) }));
  whenReached(EXPRESS, { file: /\/express[\w-]*\/lib\/application\.js$/, statement: /this\.cache = /, always: true }, (app) => apps.add(app));
  sources.push(entries);
}
