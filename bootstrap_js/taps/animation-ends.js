// An app may go on only when an animation has ended, so each is listed as work, with who hears of its end.

import { actedLately } from "../core/acting.js";
import { current, lead, untraced } from "../core/cause.js";
import { nextTask } from "../core/natives.js";
import { guarded } from "../core/patch.js";
import { begin } from "../core/work.js";
import { plain } from "../dom/plain.js";
import { parentOf } from "../dom/tree.js";
import { lastChangeTo } from "./mutations.js";

const { after, guard, listen } = guarded("animations");

const END_EVENTS = new Set(["transitionend", "animationend", "finish", "webkitTransitionEnd", "webkitAnimationEnd"]);

/** @type {WeakSet<EventTarget>} Where the app listens for an end. */
const listening = new WeakSet();
/** @type {WeakMap<Animation, Wire.Scheduling>} */
const listed = new WeakMap();
/** @type {WeakSet<Animation>} An endless animation is never listed, so each look meets it again. */
const met = new WeakSet();
/** @type {WeakMap<Animation | Element, Cause>} Who started an animation, or an element's last one. */
export const starters = new WeakMap();
/** @type {WeakMap<Element, Cause>} Who started an animation that a verdict saw before its own first event. */
export const seenSooner = new WeakMap();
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
function isHeard(animation, element) {
  if (animation.onfinish || listening.has(animation)) return true;
  for (let node = /** @type {Element | null} */ (element); node; node = parentOf(node)) if (hearsEnd(node)) return true;
  return hearsEnd(plain(element).ownerDocument) || hearsEnd(plain(element).ownerDocument.defaultView);
}

/** @param {Animation} animation @param {Cause} cause @param {Wire.Scheduling} kind @param {() => Wire.WorkFacts} [facts] */
function expectEnd(animation, cause, kind, facts) {
  const left = (Number(animation.effect?.getComputedTiming().endTime) - Number(animation.currentTime)) / animation.playbackRate;
  if (listed.get(animation) === kind || !Number.isFinite(left)) return;
  listed.set(animation, kind);
  const done = begin(cause, kind, Math.max(0, left), () => ({ ...facts?.(), isRunning: animation.playState === "running" }));
  for (const type of ["finish", "cancel"]) listen(animation, type, () => nextTask(done));
}

/** Called when a verdict is wanted, because asking for the animations costs a style pass. */
export const expectAnimationEnds = () => guard(listRunning);

function listRunning() {
  if (!actedLately() || document.hidden) return;
  for (const root of new Set([document, ...animatedRoots])) {
    const animations = root.getAnimations();
    if (!animations.length) animatedRoots.delete(root);
    for (const animation of animations.slice(0, 200)) {
      const element = /** @type {KeyframeEffect | null} */ (animation.effect)?.target;
      if (!element || animation.playState !== "running" || listed.has(animation)) continue;
      const lastOpacity = String(/** @type {KeyframeEffect} */ (animation.effect).getKeyframes().at(-1)?.opacity ?? "");
      const facts = () => ({ isHeard: isHeard(animation, element), lastOpacity, hasText: Boolean(element.textContent) });
      const cause = starters.get(animation) ?? lastChangeTo(element) ?? starters.get(element);
      if (cause) {
        starters.set(animation, cause);
        seenSooner.set(element, cause);
        if (!met.has(animation)) for (const type of ["finish", "cancel"]) listen(animation, type, () => nextTask(() => seenSooner.delete(element)));
        met.add(animation);
      }
      expectEnd(animation, cause ?? untraced(), "animation", facts);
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
    expectEnd(animation, current(), "awaited animation");
  }, "get");
  for (const stage of ["ready", "finished"]) {
    after(scope.ViewTransition?.prototype, stage, (promise) => lead(promise, current(), begin(current(), "view transition")), "get");
  }
}
