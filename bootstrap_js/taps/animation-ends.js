// An app may go on only when an animation has ended. Such an animation is pending work.

import { actedLately } from "../core/acting.js";
import { current, lead, untraced } from "../core/cause.js";
import { nextTask } from "../core/natives.js";
import { after } from "../core/patch.js";
import { begin } from "../core/work.js";
import { parentOf } from "../dom/tree.js";
import { lastChangeTo } from "./mutations.js";

const END_EVENTS = new Set(["transitionend", "animationend", "finish", "webkitTransitionEnd", "webkitAnimationEnd"]);
/** On a busy machine the frame that ends it can be long in coming. */
const LATE_MS = 3000;

/** @type {WeakSet<EventTarget>} Where the app listens for an end. */
const listening = new WeakSet();
/** @type {WeakSet<Animation>} */
const awaited = new WeakSet();
/** @type {WeakMap<Animation | Element, Cause>} Who started an animation, or an element's last one. */
export const starters = new WeakMap();
/** @type {Set<Document | ShadowRoot>} Roots besides the page that have had an animation lately. */
export const animatedRoots = new Set();

/** React listens for everything at its root, so its props say what the app wants. @param {any} node */
function hearsEnd(node) {
  if (node.ontransitionend || node.onanimationend) return true;
  const keys = Object.keys(node);
  if (keys.some((key) => key.startsWith("_reactListening"))) return false;
  const props = node[keys.find((key) => key.startsWith("__reactProps$")) ?? ""];
  return listening.has(node) || Boolean(props?.onTransitionEnd || props?.onAnimationEnd);
}

/** @param {Animation} animation @param {Element} element */
function matters(animation, element) {
  const fadesOut = String(/** @type {KeyframeEffect} */ (animation.effect).getKeyframes().at(-1)?.opacity) === "0";
  if (animation.onfinish || listening.has(animation) || (fadesOut && element.textContent)) return true;
  for (let node = /** @type {Element | null} */ (element); node; node = parentOf(node)) if (hearsEnd(node)) return true;
  return hearsEnd(element.ownerDocument) || hearsEnd(element.ownerDocument.defaultView);
}

/** @param {Animation} animation @param {Cause} cause */
function expectEnd(animation, cause) {
  const left = (Number(animation.effect?.getComputedTiming().endTime) - Number(animation.currentTime)) / animation.playbackRate;
  if (awaited.has(animation) || !Number.isFinite(left)) return;
  awaited.add(animation);
  const done = begin(cause, "animation", Math.max(0, left), LATE_MS);
  for (const type of ["finish", "cancel"]) animation.addEventListener(type, () => nextTask(done), { once: true });
}

/** Called when a verdict is wanted, because asking for the animations costs a style pass. */
export function expectAnimationEnds() {
  if (!actedLately() || document.hidden) return;
  for (const root of new Set([document, ...animatedRoots])) {
    const animations = root.getAnimations();
    if (!animations.length) animatedRoots.delete(root);
    for (const animation of animations.slice(0, 200)) {
      const element = /** @type {KeyframeEffect | null} */ (animation.effect)?.target;
      if (!element || animation.playState !== "running" || awaited.has(animation) || !matters(animation, element)) continue;
      expectEnd(animation, starters.get(animation) ?? lastChangeTo(element) ?? starters.get(element) ?? untraced());
    }
  }
}

/** @param {Scope} scope */
export function tapAnimationEnds(scope) {
  after(scope.EventTarget.prototype, "addEventListener", (_result, target, [type]) => {
    if (END_EVENTS.has(type)) listening.add(target ?? scope);
  });
  after(scope.Animation.prototype, "finished", (promise, animation) => {
    lead(promise, current());
    expectEnd(animation, current());
  }, "get");
  for (const stage of ["ready", "finished"]) {
    after(scope.ViewTransition?.prototype, stage, (promise) => lead(promise, current(), begin(current(), "animation", 0, 2000)), "get");
  }
}
