// Prisma. Its driver adapters reach pg or SQLite, which see the statements. This gives those their unit and their line.

import { whenReached } from "../code/libraries.js";
import { framesInText, ownFrames } from "../code/places.js";
import { forgetFailedStatements, noteFailedStatement } from "../errors/failures.js";
import { ownerOf, quietly, whenSettled, wrap, wrapOnce } from "../patching.js";
import { blindTo } from "../process.js";
import { wallMs } from "../setup.js";
import { context, current } from "../unit.js";

/** @type {WeakMap<object, import("../unit.js").Context>} */
const contexts = new WeakMap();
const watchedLoaders = new WeakSet();

/** It gathers the reads of one tick, and runs them all as the first caller. @param {any} loader */
function watchLoader(loader) {
  if (watchedLoaders.has(loader)) return;
  watchedLoaders.add(loader);
  const remember = quietly("sql", (/** @type {object} */ request) => contexts.set(request, { ...context.getStore(), unit: current() }));
  wrap(loader, "request", (original, self, args) => (remember(args[0]), Reflect.apply(original, self, args)));
  wrap(loader.options, "singleLoader", (original, self, args) => context.run(contexts.get(args[0]), Reflect.apply, original, self, args));
  wrap(loader.options, "batchLoader", (original, self, args) => {
    /** @type {import("../unit.js").Context[]} */
    const askers = args[0].map((/** @type {object} */ request) => contexts.get(request) ?? {});
    const [unit, ...sharers] = new Set(askers.flatMap((each) => each.unit ?? []));
    // Where several lines asked, a statement cannot be given to one of them.
    const isOneLine = new Set(askers.map(({ places }) => JSON.stringify(places?.[0]))).size === 1;
    return context.run({ unit, sharers, places: isOneLine || !sharers.length ? askers[0].places : [] }, Reflect.apply, original, self, args);
  });
}

/** @param {any} client @param {any} params */
function prepare(client, { callsite }) {
  const engine = client._engineConfig;
  if (!engine.adapter) blindTo("Prisma's own engine runs the app's statements, and Reticle sees only the rows that they change", "sql");
  watchLoader(client._requestHandler.dataloader);
  // Its promises are lazy too, but it keeps an error from the time of the call.
  const places = current() ? framesInText(callsite?._error?.stack) : [];
  return places.length || !current() ? places : ownFrames();
}

/** @type {import("../patching.js").Instead} */
function request(original, client, args) {
  const [unit, places] = [current(), quietly("sql", prepare)(client, args[0]) ?? []];
  if (!unit) return Reflect.apply(original, client, args);
  const began = wallMs();
  const running = context.run({ ...context.getStore(), places }, Reflect.apply, original, client, args);
  const release = unit.hold();
  return whenSettled(running, "sql", (error) => {
    release();
    if (!error) return;
    forgetFailedStatements(unit, began);
    noteFailedStatement(unit, error, places);
  });
}

export function watchPrisma() {
  const file = /\/(@prisma\/client|prisma|client)\/runtime\/(client|library|binary)\.m?js$/;
  // Each generated client has a class of its own.
  whenReached({ name: "Prisma", hides: "sql" }, { file, statement: /this\._clientVersion ?=/, always: true }, (client) => {
    wrapOnce(ownerOf(client, "_request"), "_request", request);
  });
}
