// Everything that the probe may ask of the page.

import { awaitFrame } from "./core/acting.js";
import { reportLosses } from "./core/emit.js";
import { link } from "./core/link.js";
import { afterTask } from "./core/natives.js";
import { pending, scheduledBy } from "./core/work.js";
import { beginAction, endAction, gesture, navigate } from "./dom/action.js";
import { aim, isAt, scrollList } from "./dom/aim.js";
import { capturePage, looks, path, recapturePage, search, unreadRegions, visibleText } from "./dom/capture.js";
import { shortText } from "./dom/brief.js";
import { fileChooser } from "./dom/files.js";
import { idOf } from "./dom/nodes.js";
import { picture } from "./dom/picture.js";
import { rememberSecrets } from "./dom/secrets.js";
import { sight } from "./dom/sight.js";
import { focusedElement } from "./dom/tree.js";
import { writings } from "./dom/writings.js";
import { adoptStores, storeCandidates } from "./frameworks/discovery.js";
import { identify, readComponent } from "./frameworks/origins.js";
import { besideTheBar } from "./recorder/bar.js";
import { showRecorder } from "./recorder/recording.js";
import { readCapabilities } from "./state/api.js";
import { busyCount } from "./state/busy.js";
import { readState, unwatchedStores } from "./state/stores.js";
import { expectAnimationEnds } from "./taps/animation-ends.js";
import { listAnimations } from "./taps/animations.js";
import { awaitCalm } from "./taps/calm.js";
import { setClock } from "./taps/clock.js";
import { rejectionsReported } from "./taps/errors.js";
import { readStorage } from "./taps/storage.js";

/** Answered from a later task: every event of the work that it lists as done has been sent by then. @param {Wire.StatusArguments} request @returns {Promise<Wire.Status>} */
async function status({ origins, afterFrame }) {
  const calmSince = afterFrame ? await awaitCalm() : null;
  await afterTask();
  expectAnimationEnds();
  const state = {
    documentId: link.documentId,
    seq: link.seq,
    url: location.href,
    title: document.title,
    hidden: document.hidden,
    work: pending(origins),
    scheduled: origins.some(scheduledBy),
    unwatchedStores: unwatchedStores(),
    busy: busyCount(),
    calm: calmSince === link.seq,
  };
  await rejectionsReported();
  reportLosses();
  return state;
}

/** @type {Wire.Operations} */
export const operations = {
  status,
  search,
  capturePage,
  recapturePage,
  unreadRegions,
  looks,
  path,
  aim: besideTheBar(aim),
  isAt: besideTheBar(isAt),
  sight: besideTheBar(sight),
  writings: besideTheBar(writings),
  showRecorder,
  picture,
  secretValues: () => rememberSecrets(),
  fileChooser,
  visibleText,
  identify,
  readComponent,
  scrollList,
  storeCandidates,
  adoptStores,
  beginAction,
  gesture,
  endAction,
  awaitFrame,
  navigate,
  readState,
  readStorage,
  readCapabilities,
  listAnimations,
  setClock,
  whereabouts: () => ({ url: location.href, route: location.pathname + location.search + location.hash, title: document.title, platform: navigator.platform }),
  loadedScripts: () => performance.getEntriesByType("resource").filter((entry) => /^(script|link|css|other)$/.test(/** @type {PerformanceResourceTiming} */ (entry).initiatorType)).map((entry) => entry.name),
  focused: () => [focusedElement()].map((element) => element && idOf(element))[0],
  sampleText: () => (document.body ? shortText(document.body, true) : ""),
  exists: ({ selector }) => Boolean(document.querySelector(selector)),
};
