// The bar that a person sees while recording. The app gets none of its events, and no reading of the page holds it.

import { cancelLater, later, toJson } from "../core/natives.js";
import { make } from "../dom/make.js";
import { plain } from "../dom/plain.js";
import { RECORDER_BAR } from "../dom/tree.js";
import { STYLE } from "./bar-style.js";

const ASIDE_MS = 600;
const PRESS = /^(pointer|mouse)(down|up)$|click$/;
const { attachShadow } = Element.prototype;

/** @type {{host: HTMLElement, panel: HTMLElement, outline: HTMLElement, name: HTMLInputElement, message: HTMLElement} | null} */
let parts = null;
/** @type {Wire.Bar} */
let shown;
/** @type {ReturnType<typeof later> | undefined} */
let aside;
const view = { isFolded: false, isLeft: false, isPointing: false };

function create() {
  const host = make(RECORDER_BAR, { popover: "manual" });
  const root = attachShadow.call(host, { mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  root.adoptedStyleSheets = [sheet];
  const [panel, outline] = [make("section", { "aria-label": "Reticle's recorder" }), make("div outline", { hidden: true })];
  root.append(outline, panel);
  const name = /** @type {HTMLInputElement} */ (make("input", { "aria-label": "The flow's name", spellcheck: "false", maxlength: 64, value: shown.name }));
  return { host, panel, outline, name, message: make("p", { role: "status" }) };
}

/** @param {string} command @param {string} words @param {Record<string, any>} [more] */
const button = (command, words, more) => make("button", { type: "button", "data-command": command, ...more }, words);

/** @param {Wire.ListedStep} step */
function listed({ action, title, checks, problem }) {
  const check = (/** @type {string} */ words) =>
    make("div check", {}, make("span", {}, `✓ ${words}`), shown.phase === "recording" && button("drop check", "×", { "data-action": action, value: words, "aria-label": `Remove the check: ${words}` }));
  return make("li", {}, title, checks.map(check), problem && make("div problem", {}, problem));
}

function paint() {
  if (!parts) return;
  const { phase, steps, message, isProblem } = shown;
  const { panel, name } = parts;
  const focused = /** @type {HTMLElement | null} */ (/** @type {ShadowRoot} */ (panel.getRootNode()).activeElement);
  const [isBusy, isEmpty] = [phase !== "recording", !steps.length];
  const list = !view.isFolded && !isEmpty && make("ol", { tabindex: 0, "aria-label": "Steps" }, steps.map(listed));
  parts.message.textContent = view.isPointing ? "Click what should be on the page. Escape cancels." : message || (isEmpty ? "Use the app. Each step appears here." : "");
  parts.message.className = isProblem && !view.isPointing ? "problem" : "";
  panel.className = `${phase} ${view.isLeft ? "left" : ""}`;
  const title = { recording: "Recording", saving: "Replaying…", saved: "Saved" }[phase];
  panel.replaceChildren(...make("div", {},
    make("header", {}, make("span dot"), make("strong", {}, title), make("span count", {}, `${steps.length} step${steps.length === 1 ? "" : "s"}`),
      button("side", "⇄", { "aria-label": "Move to the other side" }), button("fold", view.isFolded ? "▴" : "▾", { "aria-label": "Show the steps", "aria-expanded": String(!view.isFolded) })),
    list,
    parts.message,
    phase !== "saved" && make("footer", {}, button("undo", "Undo", { disabled: isBusy || isEmpty }), button("point", "Add check", { disabled: isBusy, "aria-pressed": String(view.isPointing) }), name, button("save", "Save", { disabled: isBusy || isEmpty })),
  ).children);
  if (list) list.scrollTop = list.scrollHeight;
  (focused === name ? name : /** @type {HTMLElement | null} */ (panel.querySelector(`[data-command="${focused?.dataset.command}"]`)))?.focus();
}

/** Behind a modal dialog nothing takes input, so the bar moves into it. */
function place() {
  const parent = [...document.querySelectorAll("dialog:modal")].at(-1) ?? document.documentElement;
  if (!parts || (parts.host.parentNode === parent && parts.host.matches(":popover-open"))) return;
  parent.append(parts.host);
  parts.host.showPopover();
}

/** @param {Wire.Bar} bar */
export function drawBar(bar) {
  const isNews = !parts || toJson(bar) !== toJson(shown);
  shown = bar;
  parts ??= create();
  place();
  if (isNews) paint();
}

export function removeBar() {
  parts?.host.remove();
  parts = null;
  view.isPointing = false;
}

/** For what looks at the screen, or aims at it. @template {(request?: any) => any} F @param {F} operation @returns {F} */
export const besideTheBar = (operation) => /** @type {F} */ ((request) => {
  if (parts) {
    parts.panel.hidden = true;
    cancelLater(aside);
    aside = later(() => parts && (parts.panel.hidden = false), ASIDE_MS);
  }
  return operation(request);
});

/** @param {boolean} isOn */
function point(isOn) {
  view.isPointing = isOn;
  if (parts) parts.outline.hidden = true;
  paint();
}

export const pointing = {
  /** Whether this event is the person's choice of an element, and not for the app. @param {any} event @param {Element} element */
  takes(event, element) {
    if (!view.isPointing || !parts) return false;
    if (event.type === "pointermove" && plain(element).ownerDocument === document) {
      const { x, y, width, height } = plain(element).getBoundingClientRect();
      Object.assign(parts.outline.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
      parts.outline.hidden = false;
    }
    const isEscape = event.type === "keydown" && event.key === "Escape";
    if (!isEscape && !PRESS.test(event.type)) return false;
    event.preventDefault();
    if (isEscape || event.type === "click") point(false);
    return true;
  },
};

/** @param {any} event @param {(what: Wire.InputKind, more: Partial<Wire.RawInput>) => void} tell @returns {null} */
export function onBarEvent(event, tell) {
  const [target] = event.composedPath();
  // The app's field keeps the focus, and its menu stays open.
  if (event.type === "mousedown" && target !== parts?.name) event.preventDefault();
  const isEnter = event.type === "keydown" && event.key === "Enter" && target === parts?.name;
  const command = isEnter ? "save" : event.type === "click" && target.dataset?.command;
  if (command === "point") point(!view.isPointing);
  else if (command === "side" || command === "fold") {
    const flag = command === "side" ? "isLeft" : "isFolded";
    view[flag] = !view[flag];
    paint();
  } else if (command) tell(command, { action: target.dataset.action ?? "", value: command === "save" ? parts?.name.value : target.value });
  return null;
}
