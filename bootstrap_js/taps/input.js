// Labels input events: the host's action while one is under way, else the person at the keyboard.

import { acting, awaitFrame, person } from "../core/acting.js";
import { known, tag } from "../core/cause.js";
import { forgetDrafts } from "../core/drafts.js";
import { emit } from "../core/emit.js";
import { later } from "../core/natives.js";
import { guarded } from "../core/patch.js";
import { idOf } from "../dom/nodes.js";
import { plain } from "../dom/plain.js";
import { noteDraft, rememberSecrets, watchFieldTypes } from "../dom/secrets.js";

const { listen } = guarded("input");

const PRESS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "dblclick"];
const OTHER_INPUT = `auxclick contextmenu pointerover pointerenter pointermove pointerout pointerleave mouseover mouseenter
  mousemove mouseout mouseleave keydown keypress keyup beforeinput input change submit reset invalid formdata cancel
  focus blur focusin focusout copy cut paste dragstart drag dragenter dragover dragleave drop dragend beforetoggle`.split(/\s+/);
const CANCELLABLE = new Set(["click", "submit", "keydown", "beforeinput", "drop"]);
const SCROLL_REPORT_MS = 200;

/** @type {Cause} */
export const USER = { origin: "user", traced: true };

/** @type {WeakMap<EventTarget, string>} Each field's value when it last announced a change. */
export const committed = new WeakMap();
/** @type {WeakSet<EventTarget>} Fields whose change we announced, which the browser would announce again on blur. */
export const announced = new WeakSet();

/** @param {Event} event */
function swallow(event) {
  event.stopImmediatePropagation();
  event.preventDefault();
}

/** @param {Event} event */
function onInput(event) {
  if (!event.isTrusted && !known()) return;
  const persons = person.notice && event.isTrusted && !acting.cause ? person.notice(event) : USER;
  if (!persons) return event.stopImmediatePropagation();
  const target = /** @type {HTMLInputElement} */ (event.composedPath()[0]);
  if (event.type === "change") {
    if (event.isTrusted && announced.delete(target) && committed.get(target) === target.value) return swallow(event);
    committed.set(target, target.value);
  }
  if (event.type === "focus") committed.set(target, target.value);
  if (acting.aimedAt && event.type === "pointerdown") {
    acting.missed = !event.composedPath().includes(acting.aimedAt);
    acting.aimedAt = null;
  }
  // The page moved between aiming and pressing: no other control may get the click.
  if (acting.missed && PRESS.includes(event.type)) return swallow(event);
  tag(event, (acting.real && acting.cause) || persons);
  if (event.type === "invalid") emit("form.invalid", { field: target.name || target.id || target.localName, message: target.validationMessage });
  if (acting.real && acting.cause) acting.frame = awaitFrame();
  if (acting.cause && CANCELLABLE.has(event.type)) acting.events.push(event);
}

/** @param {Event} event */
function followSecrets(event) {
  const target = /** @type {Element} */ (event.composedPath()[0]);
  if (event.type === "input") return noteDraft(target);
  forgetDrafts();
  // Before the app's own handler can swap a password field for a plain one.
  if (event.type === "click" && plain(target).getRootNode) rememberSecrets([/** @type {Document} */ (plain(target).getRootNode())]);
}

/** These events do not leave a shadow root. @param {ShadowRoot} root */
export function tapRootInput(root) {
  watchFieldTypes(root);
  for (const type of ["change", "submit", "reset", "invalid", "beforetoggle"]) listen(root, type, onInput);
}

/** @param {Scope} scope */
export function tapInput(scope) {
  for (const type of [...PRESS, ...OTHER_INPUT]) listen(scope, type, onInput);
  for (const type of ["input", "click", "submit"]) listen(scope, type, followSecrets);
  watchFieldTypes(scope.document);
  const idOrNull = (/** @type {any} */ target) => (plain(target)?.nodeType === 1 ? idOf(target) : null);
  listen(scope, "focusin", (event) => emit("focus.change", { from: idOrNull(event.relatedTarget), to: idOrNull(event.target) }));
  listen(scope, "focusout", (event) => event.relatedTarget || emit("focus.change", { from: idOrNull(event.target), to: null }));

  let reportedY = 0;
  let waiting = false;
  listen(scope, "scroll", (event) => {
    if (waiting || event.target !== scope.document) return;
    waiting = true;
    later(() => {
      const { scrollX: x, scrollY: y } = scope;
      const range = scope.document.documentElement.scrollHeight - scope.innerHeight;
      emit("scroll.position", { x, y, percent: range > 0 ? Math.round((100 * y) / range) : 0, direction: y < reportedY ? "up" : "down" });
      reportedY = y;
      waiting = false;
    }, SCROLL_REPORT_MS);
  });
}
