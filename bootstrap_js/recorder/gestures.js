// A person's raw input. Each press, key or run of typing is an action, so that what it causes is known.

import { acting, person } from "../core/acting.js";
import { setNewest } from "../core/cause.js";
import { renewBudgets } from "../core/emit.js";
import { link } from "../core/link.js";
import { nextTask, now, randomId } from "../core/natives.js";
import { wrap } from "../core/patch.js";
import { plain } from "../dom/plain.js";
import { contains, isElement, isRecorderBar, lineage } from "../dom/tree.js";
import { USER } from "../taps/input.js";
import { insertionListeners, rememberHidden } from "../taps/mutations.js";
import { onBarEvent, pointing } from "./bar.js";
import { hovering, noteRevealed, sceneOf } from "./scene.js";

const DRAG_PIXELS = 8;
const MAX_SLIDERS = 4;
const MAX_FILE_BYTES = 5_000_000;
const MOVES = /^(pointer|mouse)(over|enter|move|out|leave)$/;
const MODIFIERS = /** @type {const} */ ([["ctrlKey", "Control"], ["metaKey", "Meta"], ["altKey", "Alt"], ["shiftKey", "Shift"]]);
const NO_KEY = /^(Shift|Control|Alt|AltGraph|Meta|CapsLock|Dead|Process|Unidentified)$/;
/** In a field these only edit its text, which is recorded as a whole. */
const EDITS = /^(.|Backspace|Delete|Home|End|Insert|Arrow(Left|Right))$/u;
const BY_ENTER = /^insert(LineBreak|Paragraph)$/;
const NOT_TYPED = "[type=checkbox], [type=radio], [type=file], [type=submit], [type=button], [type=reset], [type=image]";

/** @typedef {[HTMLInputElement, string, Wire.Scene]} Slider with its value and the page, before the press */
/** @type {{cause: Cause, element: any, how: Wire.InputKind, value?: string} | null} */
let turn = null;
/** @type {{x: number, y: number, over?: Element, atRest: Map<Element, DOMRect>, sliders: Slider[]} | null} Set while the pointer is down. */
let pressed = null;
/** @type {WeakMap<Element, Cause>} A field announces its change when it is left, under the next action. */
const typedUnder = new WeakMap();

/** @param {Wire.InputKind} what @param {Partial<Wire.RawInput>} [more] */
const tell = (what, more) => link.tell({ kind: "person", what, action: turn?.cause.origin ?? "", url: location.href, ...more });

/** @param {any} event */
const modifiersOf = (event) => MODIFIERS.filter(([flag]) => event[flag]).map(([, name]) => name);
/** @param {any} element */
const isField = (element) => plain(element).isContentEditable || (plain(element).matches("input, textarea, select") && !element.matches(NOT_TYPED));
/** @param {any} field @returns {string} */
const valueOf = (field) => (field.isContentEditable ? field.innerText.replace(/\n$/, "") : field.value);

/** @param {Wire.InputKind} how @param {Element | null} element @param {Partial<Wire.RawInput>} [more] @param {{x: number, y: number}} [at] */
function begin(how, element, more, at) {
  turn = { cause: { origin: `a${randomId()}`, traced: true }, element, how };
  tell(how, { ...more, scene: element && sceneOf(element, at) });
  setNewest(turn.cause.origin);
  renewBudgets();
  rememberHidden();
  acting.startedAt = now();
  return turn;
}

/** @param {Element} field */
function typingIn(field) {
  const own = turn?.how === "typing" && turn.element === field && field.localName !== "select" ? turn : begin("typing", field);
  typedUnder.set(field, own.cause);
  return own;
}

/** @param {Element} field */
function reportValue(field) {
  const own = typingIn(field);
  if (own.value !== valueOf(field)) tell("value", { value: (own.value = valueOf(field)) });
}

/** @param {HTMLInputElement} input */
async function reportFiles(input) {
  const { cause } = begin("files", input.isConnected ? input : null);
  const read = async (/** @type {File} */ file) => {
    const bytes = file.size > MAX_FILE_BYTES ? null : new Uint8Array(await file.arrayBuffer());
    return { name: file.name, type: file.type, base64: bytes && btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) };
  };
  tell("value", { action: cause.origin, files: await Promise.all([...(input.files ?? [])].map(read)) });
}

/** What is dragged often lies under the pointer itself. @param {MouseEvent} event @param {Element} source */
function followDrag({ clientX: x, clientY: y }, source) {
  const under = plain(source).ownerDocument.elementsFromPoint(x, y);
  const element = under.find((each) => !isRecorderBar(each) && !contains(source, each) && !contains(each, source));
  if (!pressed || !element) return;
  pressed.over = element;
  if (!pressed.atRest.has(element)) pressed.atRest.set(element, plain(element).getBoundingClientRect());
}

/** A slider that the app draws keeps its value in a hidden input. @param {Element} element @returns {Slider[]} */
function slidersNear(element) {
  const inputs = lineage(element).slice(0, 3).flatMap((each) => [...plain(each).querySelectorAll("input[type=range]")]);
  return /** @type {HTMLInputElement[]} */ ([...new Set(inputs)]).slice(0, MAX_SLIDERS).map((input) => [input, input.value, sceneOf(input)]);
}

/** @param {MouseEvent} event */
function release(event) {
  const [from, own, at] = [pressed, turn, { x: event.clientX, y: event.clientY }];
  pressed = null;
  if (!from || own?.how !== "press") return;
  nextTask(() => {
    const [slider, , scene] = from.sliders.find(([input, before]) => input.value !== before && input.isConnected) ?? [];
    if (slider) tell("value", { action: own.cause.origin, scene, value: slider.value });
  });
  const element = from.over?.isConnected ? from.over : own.element;
  if (Math.hypot(at.x - from.x, at.y - from.y) < DRAG_PIXELS || !element.isConnected) return;
  // A sortable list has moved the element aside by now. A replay aims at it where it was.
  const box = plain(element).getBoundingClientRect();
  const rest = from.atRest.get(element) ?? box;
  tell("drag", { scene: sceneOf(element, { x: at.x + box.x - rest.x, y: at.y + box.y - rest.y }), value: event.type });
}

/** @type {Record<string, (event: any, element: any) => unknown>} */
const HANDLERS = {
  pointerdown(event, element) {
    if (event.button) return;
    pressed = { x: event.clientX, y: event.clientY, atRest: new Map(), sliders: slidersNear(element) };
    begin("press", element, {}, pressed);
  },
  pointermove: (event) => pressed && turn && followDrag(event, turn.element),
  dragover: (event) => pressed && turn && followDrag(event, turn.element),
  pointerup: release,
  drop: release,
  dragend: () => (pressed = null),
  click(event, element) {
    if (plain(element).matches("input[type=checkbox], input[type=radio]")) return tell("click", { scene: turn?.element === element ? null : sceneOf(element), value: String(element.checked) });
    // Enter in a field clicks its form's button.
    if (turn?.how !== "key" || turn.element === element) tell("click", { modifiers: modifiersOf(event) });
  },
  dblclick: () => tell("dblclick"),
  keydown(event, element) {
    if (NO_KEY.test(event.key) || event.isComposing) return;
    const isShortcut = (event.ctrlKey || event.metaKey) && !event.altKey && /^[^acvxyz]$/i.test(event.key);
    if (!isField(element) || isShortcut || !EDITS.test(event.key)) begin("key", element, { value: event.key === " " ? "Space" : event.key, modifiers: modifiersOf(event) });
    else if (element.localName !== "select") typingIn(element).value ??= valueOf(element);
  },
  // Some editors cancel the browser's own edit, so that no `input` comes.
  keyup: (_event, element) => turn?.how === "typing" && turn.element === element && element.isContentEditable && reportValue(element),
  // A paste, a drop or dictation comes with no key, and the page must be taken before it has the text.
  beforeinput: (event, element) => isField(element) && !BY_ENTER.test(event.inputType) && (typingIn(element).value ??= valueOf(element)),
  input: (_event, element) => isField(element) && reportValue(element),
  change: (_event, element) => element.type === "file" && reportFiles(element),
};

/** React learns of an entry from the `out` of the element before. @param {any} event @param {Element} element @returns {Element} */
const entered = (event, element) => (/out|leave/.test(event.type) && event.relatedTarget) || element;

/** @param {Event} event @returns {Cause | null} */
export function notice(event) {
  const trail = /** @type {any[]} */ (event.composedPath());
  if (trail.some(isRecorderBar)) return onBarEvent(event, tell);
  const [element] = trail;
  if (!plain(element)?.nodeType || !isElement(element)) return USER;
  if (pointing.takes(event, element)) {
    if (event.type === "click") tell("point", { scene: sceneOf(element), action: `a${randomId()}` });
    return null;
  }
  if (MOVES.test(event.type) && !pressed) return event.type.endsWith("move") ? USER : hovering(entered(event, element));
  HANDLERS[event.type]?.(event, element);
  return (event.type === "change" && typedUnder.get(element)) || (turn?.cause ?? USER);
}

/** @param {string} origin of the code that opens a native dialog */
export function asked(origin) {
  if (origin !== turn?.cause.origin) return undefined;
  return (/** @type {unknown} */ answer) => void (answer && tell("answer", { value: answer === true ? "accept" : String(answer) }));
}

/** What no input event tells of. */
export function watchPage() {
  insertionListeners.add(noteRevealed);
  const { navigation } = /** @type {Scope} */ (window);
  navigation?.addEventListener("navigate", (/** @type {any} */ { navigationType, userInitiated, destination }) => {
    if (!person.notice || navigationType !== "traverse" || !userInitiated) return;
    begin("back", null, { value: destination.index === Number(navigation.currentEntry?.index) - 1 ? null : destination.url });
  });
  // The events of a file input that is not in the page never come to the window.
  wrap(HTMLElement.prototype, "click", (native, self, args) => {
    if (person.notice && self?.type === "file" && !self.isConnected) self.addEventListener("change", () => reportFiles(self), { once: true, capture: true });
    return Reflect.apply(native, self, args);
  });
}
