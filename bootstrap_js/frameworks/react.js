// React's debug data: components, source lines, hooks and commits.

import { current } from "../core/cause.js";
import { emit } from "../core/emit.js";
import { guarded } from "../core/patch.js";
import { later } from "../core/natives.js";
import { SHOWN, serialize } from "../core/serialize.js";
import { builtInStores } from "../state/stores.js";
import { awaitHydration } from "./hydration.js";
import { originalSource, withTrueLine } from "./sourcemaps.js";

const { guard } = guarded("react");

const MAX_LEVELS = 200;
const MAX_OWNERS = 12;
const MAX_HOOKS = 100;
const FRAME_MS = 16;

/** @type {Set<any>} */
export const reactRoots = new Set();

/** @param {any} element */
function fiberOf(element) {
  const key = Object.keys(element).find((name) => /^__react(Fiber|InternalInstance)\$/.test(name));
  return key && element[key];
}

/** @param {any} fiber @returns {string} */
function nameOf({ type }) {
  const inner = type?.render ?? type;
  return typeof inner === "function" ? type.displayName || inner.displayName || inner.name : "";
}

/** @param {any} fiber @returns {any[]} it and its ancestors */
function lineage(fiber) {
  const all = [];
  for (; fiber && all.length < MAX_LEVELS; fiber = fiber.return) all.push(fiber);
  return all;
}

/** @param {any} root @param {number} limit @returns {Generator<any>} the committed tree */
export function* fibersIn(root, limit) {
  const waiting = [root.current];
  while (waiting.length && limit-- > 0) {
    const fiber = waiting.pop();
    yield fiber;
    waiting.push(...[fiber.sibling, fiber.child].filter(Boolean));
  }
}

/** React keeps two copies of each fiber, and an element may point at the stale one. @param {any} fiber */
function committed(fiber) {
  for (const root of fiber.alternate ? reactRoots : []) {
    for (const each of fibersIn(root, 100000)) if (each === fiber || each === fiber.alternate) return each;
  }
  return fiber;
}

/** The nearest line of the app's own: a library's button is placed by whoever used it. @param {any} fiber */
async function sourceOf(fiber) {
  for (let owner = fiber, count = 0; owner && count < MAX_OWNERS; owner = owner._debugOwner ?? owner.owner, count++) {
    const { fileName: file, lineNumber: line, columnNumber = 1 } = owner._debugSource ?? {};
    const frames = String((owner._debugStack ?? owner.debugStack)?.stack).split("\n").filter((frame) => /:\d+:\d+\)?$/.test(frame));
    const frame = frames[1] ?? "";
    const source = file ? await withTrueLine({ file, line, column: columnNumber - 1 }) : frame.includes("node_modules") ? undefined : await originalSource(frame);
    if (source && !source.file.includes("node_modules")) return source;
  }
  return undefined;
}

/** @type {Adapter} */
export const react = {
  name: "react",
  identify(element) {
    const fiber = fiberOf(element);
    if (!fiber) return null;
    const names = lineage(fiber).flatMap((each) => [nameOf(each), ...(each._debugInfo ?? []).map((/** @type {any} */ info) => info.name).reverse()]);
    return { componentStack: names.filter(Boolean), findSource: () => sourceOf(fiber) };
  },
  readState(element) {
    const owner = lineage(fiberOf(element)).find(nameOf);
    if (!owner) return null;
    const { memoizedState, type } = committed(owner);
    const hooks = type.prototype?.isReactComponent ? [memoizedState] : [];
    for (let hook = hooks.length ? null : memoizedState; hook && hooks.length < MAX_HOOKS; hook = hook.next) {
      if (typeof hook.memoizedState?.create !== "function") hooks.push(hook.memoizedState);
    }
    return { component: nameOf(owner), hooks: hooks.map((value) => serialize(value, { ...SHOWN, depth: 4 }).value) };
  },
};

export function tapReactCommits() {
  const scope = /** @type {Scope} */ (window);
  const renderers = new Map();
  const hook = (scope.__REACT_DEVTOOLS_GLOBAL_HOOK__ ??= {
    renderers,
    supportsFiber: true,
    inject: (/** @type {unknown} */ renderer) => renderers.set(renderers.size + 1, renderer).size,
    onCommitFiberRoot() {},
    onCommitFiberUnmount() {},
  });
  const noteCommit = awaitHydration(() => hook.renderers?.size > 0);
  const theirs = hook.onCommitFiberRoot;
  let [total, reported] = [0, 0];
  /** @param {any} root */
  function count(root) {
    noteCommit(root);
    reactRoots[root.current.child ? "add" : "delete"](root);
    builtInStores.set("__reticle_renders", { read: () => ({ commits: total }) });
    if (total++ > reported) return;
    const cause = current();
    later(() => {
      emit("render.commit", { commits: total - reported }, cause);
      reported = total;
    }, FRAME_MS);
  }
  hook.onCommitFiberRoot = function (/** @type {any[]} */ ...args) {
    guard(() => count(args[1]));
    return theirs?.apply(this, args);
  };
}
