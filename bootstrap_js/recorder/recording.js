// Whether this tab is being recorded. That outlives a page load, and ends when the host falls silent.

import { person } from "../core/acting.js";
import { cancelLater, later } from "../core/natives.js";
import { drawBar, removeBar } from "./bar.js";
import { asked, notice, watchPage } from "./gestures.js";

const KEY = "__reticle_recording";
const SILENCE_MS = 15000;
const { getItem, setItem, removeItem } = Storage.prototype;

/** @type {ReturnType<typeof later> | undefined} */
let silence;
let isWatching = false;

/** @param {(storage: Storage) => unknown} use */
function inStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return undefined; // It is switched off. The host then tells each new page itself.
  }
}

function stop() {
  Object.assign(person, { notice: null, asked: null });
  removeBar();
}

function goOn() {
  cancelLater(silence);
  silence = later(stop, SILENCE_MS);
  Object.assign(person, { notice, asked });
  if (isWatching) return;
  isWatching = true;
  watchPage();
  addEventListener("pagehide", () => person.notice && inStorage((storage) => setItem.call(storage, KEY, "1")));
  addEventListener("pageshow", () => inStorage((storage) => removeItem.call(storage, KEY)));
}

/** @param {Wire.BarArguments} request */
export function showRecorder({ bar }) {
  if (!bar) return stop();
  goOn();
  drawBar(bar);
}

export function resumeRecording() {
  if (!inStorage((storage) => getItem.call(storage, KEY))) return;
  removeItem.call(sessionStorage, KEY);
  goOn();
}
