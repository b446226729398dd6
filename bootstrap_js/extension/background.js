// The probe's home in the extension. Its line to each project's host is `python -m reticle.host native`.

// A service worker cannot import later. The bundler leaves these two to the runtime folder.
import createPyodideModule from "pyodide/pyodide.asm.mjs";
import { loadPyodide } from "pyodide";
import { bootProbe } from "../workers/boot.js";
import { HostLink, admit, forget, hostOf } from "../workers/router.js";
import { repeatFirstLoads } from "./first-load.js";
import { watchHops } from "./hops.js";

const NATIVE_HOST = "dev.reticle.host";
const RETRY_MS = 2000;

/** @type {Map<string, HostLink>} */
const hosts = new Map();
/** @type {{name: string, origins: string[]}[]} The bound projects, the most recently bound first. */
let projects = [];
/** @type {Map<number, string>} Each tab's newest page. */
const pages = new Map();
/** @type {Map<number, string>} Each tab's project. */
const owners = new Map();
/** @type {any} */
let native = null;
let portCount = 0;

const boot = () => bootProbe(chrome.runtime.getURL("runtime/"), async () => ({ loadPyodide, createPyodideModule }));

/** A project that lists the origin has it to itself. Otherwise a tab stays with its project. @param {number} tab @param {string} origin */
function hostFor(tab, origin) {
  const claimed = projects.filter(({ origins }) => origins.includes(origin));
  const open = (claimed.length ? claimed : projects).map(({ name }) => hosts.get(name)).filter((host) => host?.isOpen);
  const chosen = open.find((host) => host?.name === owners.get(tab)) ?? open[0];
  if (chosen) owners.set(tab, chosen.name);
  return chosen;
}

function showBadges() {
  for (const [tabId, page] of pages) {
    const project = hostOf(page)?.name;
    chrome.action.setBadgeText({ tabId, text: project ? "on" : "off" }).catch(() => {});
    chrome.action.setTitle({ tabId, title: project ? `Reticle is connected to ${project}` : "Reticle has no host" }).catch(() => {});
  }
}

/** @param {string} project @param {string | null} text null when that host has gone */
async function fromHost(project, text) {
  if (text === null) {
    hosts.get(project)?.close();
    hosts.delete(project);
  } else if (hosts.has(project)) {
    return hosts.get(project)?.fromHost(text);
  } else {
    const host = new HostLink(project, (message) => native?.postMessage({ project, text: message }));
    hosts.set(project, host);
    await host.open(await boot(), text);
  }
  return showBadges();
}

function connect() {
  if (native) return;
  let parts = "";
  native = chrome.runtime.connectNative(NATIVE_HOST);
  native.onMessage.addListener((/** @type {any} */ frame) => {
    if (frame.projects) return void (projects = frame.projects);
    if (frame.more) return void (parts += frame.text);
    const text = frame.closed ? null : parts + frame.text;
    parts = "";
    return void fromHost(frame.project, text);
  });
  native.onDisconnect.addListener(() => {
    void chrome.runtime.lastError;
    native = null;
    for (const project of hosts.keys()) fromHost(project, null);
    if (pages.size) setTimeout(connect, RETRY_MS);
  });
}

chrome.runtime.onConnect.addListener((/** @type {any} */ port) => {
  const { tab, origin } = port.sender;
  // The probe takes a page's tab from this name, never from what the page says.
  const name = `${tab.id}/${++portCount}`;
  pages.set(tab.id, name);
  port.onMessage.addListener(admit(name, (text) => port.postMessage(text), () => hostFor(tab.id, origin)));
  port.onDisconnect.addListener(() => {
    void chrome.runtime.lastError;
    forget(name);
  });
  connect();
  showBadges();
});
chrome.tabs.onRemoved.addListener((/** @type {number} */ tabId) => [pages, owners].forEach((byTab) => byTab.delete(tabId)));
chrome.runtime.onInstalled.addListener(repeatFirstLoads);
chrome.action.setBadgeText({ text: "off" });
watchHops((tab, hop) => hostOf(pages.get(tab) ?? "")?.send(JSON.stringify(hop)));
