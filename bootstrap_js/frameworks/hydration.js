// A page that the server rendered looks ready before its framework has taken it over, which may throw, or reset a field.

import { current } from "../core/cause.js";
import { later } from "../core/natives.js";
import { begin } from "../core/work.js";

const SERVER_RENDERED = ["__next_f", "__NEXT_DATA__", "__reactRouterContext", "__remixContext"];
const CONTAINERS = "html, #__next, #root, #app";
const FRAME_MS = 16;

/** A development overlay has a root of its own, which is none of these. @returns {any[]} */
const containers = () => [document, ...document.querySelectorAll(CONTAINERS)];

/** No commit is told of by Preact, or by a React whose developer tools are switched off. @param {any} container */
function isTakenOver(container) {
  const key = Object.keys(container).find((name) => name.startsWith("__reactContainer$"));
  const state = key && container[key]?.stateNode.current.memoizedState;
  return Boolean(container.__k || (state?.element && !state.isDehydrated));
}

/** Next.js has a folder for its scripts, and React Router imports its own from the script that names its routes. */
const hasRuntime = () => [...document.scripts].some(({ src, text }) => src.includes("/_next/") || /__(reactRouter|remix)RouteModules/.test(text));

/** SvelteKit tells nobody. It adds its announcer for screen readers once it has mounted. */
function awaitSvelteKit() {
  if (![...document.scripts].some(({ text }) => /__sveltekit_\w+ = [^]*\b(kit|app)\.start\(/.test(text))) return;
  const facts = () => ({ hasRuntime: true, isTakenOver: Boolean(document.getElementById("svelte-announcer")) });
  begin({ ...current(), traced: true }, "hydration", 0, facts);
}

/**
 * @param {() => boolean} hasReactLoaded
 * @returns {(root: any) => void} to be told of each commit
 */
export function awaitHydration(hasReactLoaded) {
  let [isHydrated, done] = [false, () => {}];
  document.addEventListener("DOMContentLoaded", () => {
    awaitSvelteKit();
    if (isHydrated || !SERVER_RENDERED.some((name) => name in window)) return;
    const facts = () => ({ hasRuntime: hasReactLoaded() || hasRuntime(), isTakenOver: !isHydrated && containers().some(isTakenOver) });
    done = begin({ ...current(), traced: true }, "hydration", 0, facts);
  });
  return ({ containerInfo, current: fiber }) => {
    if (isHydrated || !(fiber.alternate?.memoizedState?.isDehydrated || containers().includes(containerInfo))) return;
    isHydrated = true;
    later(done, FRAME_MS);
  };
}
