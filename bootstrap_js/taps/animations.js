// CSS animations, transitions and Web Animations; layout shifts and long tasks.

import { actedLately } from "../core/acting.js";
import { current, tag, untraced } from "../core/cause.js";
import { emit } from "../core/emit.js";
import { guarded } from "../core/patch.js";
import { brief } from "../dom/brief.js";
import { plain } from "../dom/plain.js";
import { allRoots } from "../dom/tree.js";
import { animatedRoots, seenSooner, starters, tapAnimationEnds } from "./animation-ends.js";
import { lastChangeTo } from "./mutations.js";

const { after, listen } = guarded("animations");

/** @param {any} animation an Animation, or an event of one */
const nameOf = (animation) => animation.animationName || animation.transitionProperty || animation.propertyName || animation.id || "animation";

/** @param {Wire.Animated["type"]} type @param {unknown} animation @param {Element} element @param {Cause} cause */
const report = (type, animation, element, cause) => emit(type, () => ({ name: nameOf(animation), node: brief(element) }), cause);

/** @param {EventTarget} root */
export function tapCssAnimations(root) {
  for (const type of ["animationstart", "transitionrun"]) {
    listen(root, type, (event) => {
      // On a busy machine this event comes long after the change, even together with the end.
      const cause = lastChangeTo(event.target) ?? seenSooner.get(event.target) ?? untraced();
      starters.set(event.target, cause);
      if (actedLately()) animatedRoots.add(event.target.getRootNode());
      report("anim.start", event, event.target, cause);
    });
  }
  for (const type of ["animationend", "transitionend"]) {
    listen(root, type, (event) => {
      const cause = starters.get(event.target) ?? untraced();
      tag(event, cause);
      report("anim.end", event, event.target, cause);
    });
  }
}

/** @returns {Wire.RunningAnimation[]} */
export function listAnimations() {
  return allRoots(document).flatMap((root) => /** @type {Document} */ (root).getAnimations()).slice(0, 100).map((animation) => {
    const effect = /** @type {KeyframeEffect | null} */ (animation.effect);
    const { duration, progress, iterations } = effect?.getComputedTiming() ?? {};
    const node = effect?.target ? brief(effect.target) : undefined;
    return { name: nameOf(animation), playState: animation.playState, durationMs: duration, progress, endless: iterations === Infinity, node };
  });
}

/** @param {Scope} scope */
export function tapAnimations(scope) {
  tapCssAnimations(scope);
  tapAnimationEnds(scope);
  after(scope.Element.prototype, "animate", (animation, element) => {
    const cause = current();
    report("anim.start", animation, element, cause);
    starters.set(animation, cause);
    if (actedLately() && plain(element).isConnected) animatedRoots.add(plain(element).getRootNode());
    listen(animation, "finish", (event) => {
      tag(event, cause);
      report("anim.end", animation, element, cause);
    });
  });
}

export function tapPerformance() {
  /** @type {Record<string, [Wire.Perf["metric"], string]>} Entry type, then our metric and the field that holds it. */
  const metrics = { "largest-contentful-paint": ["lcp", "startTime"], "layout-shift": ["cls", "value"], longtask: ["longtask", "duration"] };
  const observer = new PerformanceObserver((list) => {
    for (const entry of list.getEntries()) {
      const [metric, field] = metrics[entry.entryType];
      emit("perf", { metric, value: /** @type {any} */ (entry)[field] }, untraced());
    }
  });
  for (const type of Object.keys(metrics)) {
    if (PerformanceObserver.supportedEntryTypes.includes(type)) observer.observe({ type, buffered: true });
  }
}
