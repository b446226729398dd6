// Hands files to a file input, or to the chooser that a click opens.

import { wrap } from "../core/patch.js";

/** @type {{input: HTMLInputElement | null} | null} Set while an upload waits for a chooser. */
let waiting = null;
/** @type {WeakSet<Scope>} */
const watched = new WeakSet();

/** @param {any} target @returns {boolean} whether its chooser is ours to answer */
function claim(target) {
  if (!waiting || target?.localName !== "input" || target.type !== "file") return false;
  waiting.input = target;
  return true;
}

/** @param {Event} event */
const onClick = (event) => claim(event.composedPath()[0]) && event.preventDefault();

/** Keep the next chooser from opening, and note its input. @param {Scope} view */
export function catchChooser(view) {
  waiting = { input: null };
  if (watched.has(view)) return;
  watched.add(view);
  view.addEventListener("click", onClick, true);
  // The click of an input that is not in the page never comes to the window.
  /** @type {import("../core/patch.js").Around} */
  const listening = (native, self, args) => {
    if (waiting && self?.localName === "input") self.addEventListener("click", onClick, true);
    return Reflect.apply(native, self, args);
  };
  wrap(view.HTMLElement.prototype, "click", listening);
  wrap(view.EventTarget.prototype, "dispatchEvent", listening);
  wrap(view.HTMLInputElement.prototype, "showPicker", (native, self, args) => (claim(self) ? undefined : Reflect.apply(native, self, args)));
}

export const releaseChooser = () => void (waiting = null);

export const chosenInput = () => waiting?.input;

export const fileChooser = () => (waiting?.input ? { multiple: waiting.input.multiple } : null);

/** @param {HTMLInputElement} input @param {Record<string, string>[]} files */
export function putFiles(input, files) {
  const view = /** @type {Scope} */ (input.ownerDocument.defaultView);
  const transfer = new view.DataTransfer();
  for (const { name, type, base64 } of files) transfer.items.add(new view.File([Uint8Array.from(atob(base64), (char) => char.charCodeAt(0))], name, { type }));
  input.files = transfer.files;
}
