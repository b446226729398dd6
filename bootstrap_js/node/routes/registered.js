// Fastify, Hono and Nest, whose routes the app registers as it starts.

import { subscribe } from "node:diagnostics_channel";
import { whenReached } from "../code/libraries.js";
import { ownerOf, quietly, wrap } from "../patching.js";
import { forgetRoutes, fromColons, handlerOf, sources, standsFor } from "./table.js";

/** @param {string} method @param {string} given @param {Function} handler @returns {import("./table.js").Entry} */
function entryOf(method, given, handler) {
  const path = fromColons(given);
  return { method, path, handler: () => handlerOf(handler, `${method} ${path}`) };
}

function watchFastify() {
  /** @type {import("./table.js").Entry[]} */
  const entries = [];
  const add = quietly("requests", (/** @type {any} */ { method, url, handler }) => {
    entries.push(...[method].flat().map((each) => entryOf(each, url, handler)));
    forgetRoutes();
  });
  subscribe("fastify.initialization", quietly("requests", (/** @type {any} */ { fastify }) => fastify.addHook("onRoute", add)));
  // It prefers a plain path to a parameter, whatever their order.
  sources.push(() => entries.toSorted((one, other) => one.path.split("<").length - other.path.split("<").length));
}

function watchHono() {
  /** @type {any[]} */
  const apps = [];
  whenReached({ name: "Hono" }, { file: /\/hono\/dist\/(cjs\/)?hono-base\.js$/, statement: /this\.getPath = /, always: true }, (app) => apps.push(app));
  sources.push(() => {
    // The app that is served holds the routes of those that are mounted in it. Middleware takes `next` too.
    /** @type {{method: string, path: string, handler: Function}[]} */
    const routes = apps.toSorted((one, other) => one.routes.length - other.routes.length).at(-1)?.routes ?? [];
    return routes.filter(({ handler }) => handler.length < 2).map(({ method, path, handler }) => entryOf(method, path, handler));
  });
}

/** It gives Express or Fastify a function of its own for each method of a controller. */
function watchNest() {
  whenReached({ name: "Nest" }, { file: /\/@nestjs\/core\/router\/router-explorer\.js$/, statement: /this\.container = / }, (explorer) => {
    wrap(ownerOf(explorer, "createCallbackProxy"), "createCallbackProxy", (original, self, args) => {
      const proxy = Reflect.apply(original, self, args);
      if (typeof proxy === "function") standsFor.set(proxy, args[1]);
      return proxy;
    });
  });
}

export function watchRegistered() {
  watchFastify();
  watchHono();
  watchNest();
}
