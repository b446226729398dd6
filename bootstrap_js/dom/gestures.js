// Single moves that the probe's action plans are made of. Each runs under the action's cause.

import { announced, committed } from "../taps/input.js";
import { elementAt } from "./aim.js";
import { catchChooser, chosenInput, putFiles } from "./files.js";
import { attached, idOf } from "./nodes.js";
import { plain } from "./plain.js";
import { focusedElement, lineage, offsetOf } from "./tree.js";

/** @type {DataTransfer | null} */
let dragged = null;
/** @type {Element[]} The element under the synthetic pointer, then its ancestors. */
let hovered = [];

/** @param {Element} element @returns {Scope} */
const viewOf = (element) => /** @type {Scope} */ (plain(element).ownerDocument.defaultView);

/** @param {Element} element @param {string} kind an event interface @param {string} type @param {any} init */
function dispatch(element, kind, type, init = {}) {
  const view = viewOf(element);
  const offset = offsetOf(plain(element).ownerDocument);
  const place = "x" in init ? { clientX: init.x - offset.x, clientY: init.y - offset.y, screenX: init.x, screenY: init.y } : {};
  const transfer = kind === "DragEvent" ? { dataTransfer: dragged } : {};
  const event = new view[kind](type, { bubbles: true, cancelable: true, composed: true, view, ...init, ...place, ...transfer });
  return plain(element).dispatchEvent(event);
}

/** @param {Element} element */
const announceChange = (element) => dispatch(element, "Event", "change", { cancelable: false, composed: false });

/** @param {Element} element */
function announceInput(element) {
  dispatch(element, "Event", "input", { cancelable: false });
  announceChange(element);
}

/** A window without focus moves it silently, so the events are then ours to send. @param {any} element @param {() => void} move */
function moveFocus(element, move) {
  const before = focusedElement();
  move();
  const after = focusedElement();
  if (document.hasFocus() || before === after) return;
  if (before) {
    commit(before);
    dispatch(before, "FocusEvent", "blur", { bubbles: false, relatedTarget: after });
    dispatch(before, "FocusEvent", "focusout", { relatedTarget: after });
  }
  if (after === element) {
    dispatch(element, "FocusEvent", "focus", { bubbles: false, relatedTarget: before });
    dispatch(element, "FocusEvent", "focusin", { relatedTarget: before });
  }
}

/** @param {any} element */
function focus(element) {
  moveFocus(element, () => element.focus({ preventScroll: true }));
  return focusedElement() === element || plain(element).contains(focusedElement()) || Boolean(plain(element).isContentEditable);
}

/** @param {any} element */
const blur = (element) => moveFocus(null, () => element.blur());

/** Announce an edit, as leaving the field would, and only once. @param {any} element */
function commit(element) {
  if (!plain(element).matches("input, textarea") || !committed.has(element) || committed.get(element) === element.value) return;
  announced.add(element);
  announceChange(element);
}

/** @param {any} input @param {Required<Wire.Gesture>} details */
function setFiles(input, { files }) {
  putFiles(input, files);
  announceInput(input);
}

/** @type {Record<Wire.GestureName, (element: any, details: Required<Wire.Gesture>) => unknown>} */
const gestures = {
  /** Returns false if the app cancelled the event. */
  fire: (element, { kind, type, init }) => dispatch(element, kind, type, init),
  hover(element, { init }) {
    const [left, entered] = [hovered.filter((each) => plain(each).isConnected), lineage(element)];
    hovered = entered;
    if (left[0] === element) return;
    for (const [kind, prefix] of [["PointerEvent", "pointer"], ["MouseEvent", "mouse"]]) {
      const away = { ...init, relatedTarget: element };
      const towards = { ...init, relatedTarget: left[0] };
      if (left[0]) dispatch(left[0], kind, `${prefix}out`, away);
      for (const each of left) if (!entered.includes(each)) dispatch(each, kind, `${prefix}leave`, { ...away, bubbles: false });
      dispatch(element, kind, `${prefix}over`, towards);
      for (const each of entered.toReversed()) if (!left.includes(each)) dispatch(each, kind, `${prefix}enter`, { ...towards, bubbles: false });
    }
  },
  focus,
  /** What a press does: the nearest element that takes focus gets it, or nothing keeps it. */
  focusNearest(element) {
    const taker = lineage(element).find((/** @type {any} */ each) => plain(each).tabIndex >= 0 || plain(each).hasAttribute("tabindex") || each.contentEditable === "true");
    return taker ? focus(taker) : blur(focusedElement() ?? element);
  },
  blur,
  selectText(element, { toEnd }) {
    const selection = viewOf(element).getSelection();
    if (element.select) element.select();
    else selection?.selectAllChildren(element);
    if (!toEnd) return;
    if (typeof element.selectionStart === "number") element.selectionStart = element.selectionEnd;
    else if (element.select) selection?.modify("move", "forward", "documentboundary");
    else selection?.collapseToEnd();
  },
  moveCaret: (element, { how }) => viewOf(element).getSelection()?.modify(how[0], how[1], how[2]),
  edit: (element, { command, text }) => plain(element).ownerDocument.execCommand(command, false, text),
  /** Through the prototype, because React watches the element's own `value`. */
  setValue(element, { value }) {
    Reflect.set(Object.getPrototypeOf(element), "value", value, element);
    announceInput(element);
  },
  step(element, { by }) {
    element.stepUp(by);
    announceInput(element);
  },
  commit,
  choose(select, { options }) {
    for (const option of select.options) if (select.multiple || options.includes(idOf(option))) option.selected = options.includes(idOf(option));
    announceInput(select);
  },
  setFiles,
  catchChooser: (element) => catchChooser(viewOf(element)),
  answerChooser: (_element, details) => setFiles(chosenInput(), details),
  startDrag(element, { data }) {
    dragged = new (viewOf(element).DataTransfer)();
    for (const [type, value] of Object.entries(data ?? {})) dragged.setData(type, String(value));
  },
  submit: (form, { submitter }) => viewOf(form).HTMLFormElement.prototype.requestSubmit.call(form, submitter ? attached(submitter) : undefined),
  dismiss(element) {
    const page = plain(element).ownerDocument;
    const popover = [...page.querySelectorAll("[popover]:popover-open:not([popover=manual])")].at(-1);
    const dialog = [...page.querySelectorAll("dialog:modal")].at(-1);
    if (popover) popover.hidePopover();
    else if (dialog && dispatch(dialog, "Event", "cancel", { bubbles: false })) dialog.close();
  },
  reveal: (element) => plain(element).scrollIntoView({ block: "center", inline: "center", behavior: "instant" }),
};

/** @param {Wire.GestureArguments} gesture @returns {boolean | null} null if the element has left the page */
export function perform({ name, details }) {
  const { id, at } = details;
  const element = id ? attached(id) : at ? elementAt(at.x, at.y) : (focusedElement() ?? document.body);
  return element ? Boolean(gestures[name](element, /** @type {Required<Wire.Gesture>} */ (details)) ?? true) : null;
}
