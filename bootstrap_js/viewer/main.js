// The viewer: a run from the file itself, or runs and verdicts from the host that served it.

import { make } from "../dom/make.js";
import { changesPage } from "./changes.js";
import { flowPage } from "./flow-page.js";
import { gatePage } from "./gate-page.js";
import { badge, list } from "./parts.js";
import { drawSidebar, focusSearch, keepingFocus, sidebar } from "./sidebar.js";
import { editorChoice } from "./source.js";
import { CHANGES, chosen, GATE, state } from "./state.js";

const MAX_LIVE_STEPS = 100;
const NOTHING_YET = "Verdicts appear here as an agent gets them, and so does each run of reticle verify.";
const header = make("header");
const main = make("main", { tabindex: -1 });
const connection = make("span soft", { role: "status" });
/** @type {unknown} */
let shown;

function drawHeader() {
  const { status, summary, about = [] } = state.run;
  document.title = `Reticle: ${summary}`;
  header.replaceChildren(badge(status), make("h1", {}, summary), make("span soft about", {}, about.join(" · ")), connection, editorChoice(drawMain));
}

function drawMain() {
  const { page, flow, step } = chosen();
  const { gate, notes, status } = state.run;
  const content = page === GATE && gate ? gatePage(gate) : page === CHANGES ? changesPage() : flow && flowPage(flow, step);
  shown = step ?? flow;
  main.replaceChildren(make("div", {}, notes && make("div cause doubt", {}, list(notes)), content || (status === "waiting" && make("p lead", {}, NOTHING_YET))));
}

function onNavigation() {
  const keptFocus = keepingFocus(() => {
    drawSidebar();
    drawMain();
  });
  if (!keptFocus) main.querySelector("h2")?.focus({ preventScroll: true });
  main.scrollTop = 0;
}

/** @param {Wire.News} news */
function addVerdict({ tab, step, source }) {
  if (!step) return;
  const name = `Live in tab ${tab}`;
  const steps = [...(state.live.find((each) => each.name === name)?.steps ?? []), step].slice(-MAX_LIVE_STEPS);
  state.live = [{ name, status: step.status, steps, source }, ...state.live.filter((each) => each.name !== name)];
}

/** @param {Wire.News} news */
function take(news) {
  const material = news.run ?? news;
  Object.assign(state.excerpts, material.excerpts);
  Object.assign(state.blobs, material.blobs);
  if (news.run) {
    state.run = news.run;
    drawHeader();
  }
  addVerdict(news);
  keepingFocus(() => {
    drawSidebar();
    // A step that the person is reading stays as it is.
    if (news.run || (chosen().step ?? chosen().flow) !== shown) drawMain();
  });
}

function follow() {
  const socket = new WebSocket(`ws://${location.host}/view/news${location.search}`);
  socket.onopen = () => (connection.textContent = "● Live");
  socket.onmessage = ({ data }) => take(JSON.parse(data));
  socket.onclose = () => (connection.textContent = "The host has ended. Run reticle show again.");
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || /** @type {Element} */ (event.target).matches("input, select")) return;
  if (event.key === "/") {
    event.preventDefault();
    focusSearch();
  }
  if (event.key === "j" || event.key === "k") document.getElementById(event.key === "j" ? "next" : "previous")?.click();
}

document.body.append(make("button skip", { type: "button", click: () => main.focus() }, "Skip to the step"), header, sidebar, main);
addEventListener("hashchange", onNavigation);
addEventListener("keydown", onKey);
const run = JSON.parse(document.getElementById("run")?.textContent ?? "null");
take({ run: run ?? state.run });
if (!run) follow();
