// The bootstrap: installs the taps before the app's first script, and connects to the probe.

import { actedLately } from "./core/acting.js";
import { connect, link } from "./core/link.js";
import { guarded, install } from "./core/patch.js";
import { closedHosts } from "./dom/capture.js";
import { plain } from "./dom/plain.js";
import { allRoots } from "./dom/tree.js";
import { tapReactCommits } from "./frameworks/react.js";
import { operations } from "./operations.js";
import { resumeRecording } from "./recorder/recording.js";
import { api } from "./state/api.js";
import { tapAnimations, tapCssAnimations, tapPerformance } from "./taps/animations.js";
import { tapAwaited } from "./taps/awaited.js";
import { tapConsole } from "./taps/console.js";
import { tapDialogs } from "./taps/dialogs.js";
import { tapDownloads } from "./taps/downloads.js";
import { placeRejections, tapErrors } from "./taps/errors.js";
import { tapFetch } from "./taps/fetch.js";
import { tapFrameLoads } from "./taps/frame-loads.js";
import { tapIndexedDb } from "./taps/indexeddb.js";
import { tapInput, tapRootInput } from "./taps/input.js";
import { tapMessages } from "./taps/messages.js";
import { insertionListeners, tapMutations } from "./taps/mutations.js";
import { tapNavigation, tapSubmits } from "./taps/navigation.js";
import { tapPromises } from "./taps/promises.js";
import { tapImports, tapLooseImages, tapResources } from "./taps/resources.js";
import { tapSockets } from "./taps/sockets.js";
import { tapStorage } from "./taps/storage.js";
import { tapTimers } from "./taps/timers.js";
import { tapWorkers } from "./taps/workers.js";
import { tapXhr } from "./taps/xhr.js";

const frames = guarded("frames");
const shadows = guarded("shadows");

const CORE = Symbol.for("reticle");
// Input comes first: its listeners label the events that the others report.
/** @type {[Wire.Tap, (scope: Scope) => void][]} */
const TAPS = [
  ["input", tapInput], ["timers", tapTimers], ["promises", tapPromises], ["awaited", tapAwaited], ["messages", tapMessages],
  ["errors", tapErrors], ["console", tapConsole], ["fetch", tapFetch], ["xhr", tapXhr], ["sockets", tapSockets],
  ["workers", tapWorkers], ["storage", tapStorage], ["indexeddb", tapIndexedDb], ["navigation", tapNavigation],
  ["downloads", tapDownloads], ["dialogs", tapDialogs], ["animations", tapAnimations], ["resources", tapLooseImages],
  ["shadows", tapShadowRoots],
];

/** @type {WeakSet<Node>} */
const tappedRoots = new WeakSet();

/** @param {Scope} scope @param {Document | ShadowRoot} root */
function tapRoot(scope, root) {
  if (tappedRoots.has(root)) return;
  tappedRoots.add(root);
  install("mutations", () => tapMutations(root));
  install("resources", () => tapResources(scope, root));
  install("frames", () => {
    tapFrameLoads(root);
    frames.listen(root, "load", ({ target }) => target.contentDocument && adopt(target.contentWindow));
  });
  if ("host" in root) {
    install("input", () => tapRootInput(root));
    install("navigation", () => tapSubmits(scope, root));
    install("animations", () => tapCssAnimations(root));
  }
}

/** @param {Scope} scope */
function tapShadowRoots(scope) {
  shadows.after(scope.Element.prototype, "attachShadow", (root, host) => {
    if (root.mode === "closed") closedHosts.add(new WeakRef(host));
    tapRoot(scope, root);
  });
  shadows.listen(scope, "DOMContentLoaded", () => tapRootsIn(scope.document));
}

/** Shadow roots that the parser made, and frames that run no script of ours. @param {ParentNode} parent */
function tapRootsIn(parent) {
  for (const root of /** @type {any[]} */ (allRoots(parent).slice(1))) {
    if (root.host) tapRoot(root.ownerDocument.defaultView, root);
    else if (root.defaultView) adopt(root.defaultView);
  }
}

/** Tap a window. Same-origin frames share the top document's causes and its link. @param {Scope} scope */
function adopt(scope) {
  if (!(CORE in scope)) {
    Object.defineProperty(scope, CORE, { value: { adopt, link } });
    // Configurable, because the app may have its own use for the name.
    Object.defineProperty(scope, "reticle", { value: api, configurable: true, writable: true });
    for (const [name, tap] of TAPS) install(name, () => tap(scope));
  }
  tapRoot(scope, scope.document);
}

/** @param {string[]} origins the configured ones, besides loopback */
function isAllowed(origins) {
  const loopback = /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1\])$/.test(location.hostname);
  return location.protocol.startsWith("http") && (loopback || origins.includes(location.origin));
}

/** @param {import("./core/link.js").LinkOptions & {origins: string[]}} options */
export function start(options) {
  if (window !== window.top) {
    try {
      /** @type {any} */ (window.top)[CORE]?.adopt(window);
    } catch {
      // A frame of another origin: the top document names it as a blind spot.
    }
    return;
  }
  if (!isAllowed(options.origins)) return;
  if (CORE in window) return /** @type {any} */ (window)[CORE].link.offer(options);
  try {
    connect(options, operations);
  } catch (error) {
    link.blocked = String(error);
  }
  install("input", resumeRecording);
  adopt(/** @type {Scope} */ (window));
  install("performance", tapPerformance);
  if (options.via !== "driven") install("imports", tapImports);
  install("react", tapReactCommits);
  placeRejections(() => options.via === "driven" || actedLately());
  insertionListeners.add((element) => plain(element).querySelector("iframe") || element.localName === "iframe" ? tapRootsIn(element) : undefined);
}
