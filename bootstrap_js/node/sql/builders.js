// Drizzle, Knex and Kysely reach their driver with none of the app's frames on the stack.
// So the line is taken when a query is built.

import { whenReached } from "../code/libraries.js";
import { keepingCallers, ownFrames } from "../code/places.js";
import { ownerOf, quietly, wrap, wrapOnce } from "../patching.js";
import { context, current } from "../unit.js";

/** @typedef {import("../code/places.js").Place} Place */

const BEGIN_A_QUERY = ["select", "selectDistinct", "selectDistinctOn", "insert", "update", "delete", "execute", "run", "all", "get", "values", "$count"];
const MAKE_IT_WHOLE = ["from", "values", "set", "select"];

/** @param {any} builder @param {Place[]} places */
function runFrom(builder, places) {
  if (typeof builder !== "object" || !builder || builder instanceof Promise) return;
  if (typeof builder.then !== "function") {
    for (const name of MAKE_IT_WHOLE) wrap(builder, name, (original, self, args) => passOn(Reflect.apply(original, self, args), places));
    return;
  }
  // The app's callbacks stay outside, or their own statements would get this line.
  wrap(builder, "then", (then, self, callbacks) => context.run({ ...context.getStore(), places }, Reflect.apply, then, self, []).then(...callbacks));
}

const runFromQuietly = quietly("sql", runFrom);

/** @param {unknown} builder @param {Place[]} places */
const passOn = (builder, places) => (runFromQuietly(builder, places), builder);

/** @type {import("../patching.js").Instead} */
function build(original, self, args) {
  const places = current() && quietly("sql", ownFrames)();
  const builder = Reflect.apply(original, self, args);
  return places?.length ? passOn(builder, places) : builder;
}

/** @param {string[]} names @returns {(instance: object) => void} */
const watchMethods = (names) => (instance) => {
  for (const name of names) if (ownerOf(instance, name)) wrapOnce(ownerOf(instance, name), name, build);
};

export function watchBuilders() {
  const drizzle = { name: "Drizzle" };
  whenReached(drizzle, { file: /\/drizzle-orm\/(pg|sqlite)-core\/db\.c?js$/, statement: /this\.dialect = / }, watchMethods(BEGIN_A_QUERY));
  whenReached(drizzle, { file: /\/drizzle-orm\/(pg|sqlite)-core\/query-builders\/query\.c?js$/, statement: /this\.schema = / }, watchMethods(["findMany", "findFirst"]));
  whenReached({ name: "Kysely" }, { file: /\/kysely\/dist\/.*\/query-executor-base\.js$/, statement: /this\.#plugins = / }, (executor) => {
    wrap(ownerOf(executor, "executeQuery"), "executeQuery", keepingCallers);
  });
  whenReached({ name: "Knex" }, { file: /\/knex\/lib\/client\.js$/, statement: /this\.config = / }, watchMethods(["queryBuilder", "raw"]));
}
